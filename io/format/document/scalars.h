/* Visits each string and literal of a stored document, with the dotted name that leads to it. */
#pragma once

#include "io/format/document/document.h"

struct scalar {
    struct bytes name;
    struct document_item item;
    /* It is an item of an array, and not a member's whole value. */
    bool is_item;
};

typedef varve_status scalar_visitor(void *context, const struct scalar *scalar, varve_error *err);

static inline bool scalar_is_null(const struct scalar *scalar)
{
    return scalar->item.tag == DOCUMENT_LITERAL && bytes_are(scalar->item.bytes, "null");
}

/* The document must be sound. */
varve_status document_each_scalar(struct bytes document, scalar_visitor *visit, void *context,
                                  varve_error *err);
