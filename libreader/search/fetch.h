/* Reads a row's key and document.  */
#pragma once

#include <varve/reader.h>

#include "io/format/document/scalars.h"
#include "libreader/view/document.h"

struct projection {
    /* It names members as a request's `fields` does. */
    const char *const *wanted;
    bool has_vectors;
};

#define WHOLE_DOCUMENT ((struct projection){NULL, true})

static inline bool projection_is_empty(struct projection projection)
{
    return projection.wanted && !*projection.wanted;
}

/* Visits the values of the document, once it is known to be sound. */
varve_status fetch_scalars(struct document_reader *reader, const struct segment_state *state,
                           uint32_t row, scalar_visitor *visit, void *context, varve_error *err);

/* Appends the document as JSON. VARVE_NOT_FOUND if it is absent or soft-deleted. */
varve_status fetch_by_key(struct document_reader *reader, const struct directory *directory,
                          const struct view *view, struct bytes key, struct buffer *out,
                          varve_error *err);

/* Appends the key and the document, each with a NUL, and sets the hit's two sizes. */
varve_status fetch_hit(struct document_reader *reader, const struct segment_state *state,
                       uint32_t row, struct projection projection, struct buffer *out,
                       varve_hit *hit, varve_error *err);

/* Points the hit at its text, once that has stopped moving. Returns where the text ends. */
static inline const char *hit_point_at(varve_hit *hit, const char *text)
{
    hit->key = text;
    hit->document = text + hit->key_size + 1;
    return hit->document + hit->document_size + 1;
}
