/* Random vectors, and models and codes made of them without an index. */
#pragma once

#include "io/format/codes/codes.h"
#include "io/format/model/model.h"
#include "tests/unit/support.h"

/* With mean 0 and deviation 1. */
float random_normal(void);

/* In its stored form, and never all zeros. */
void append_random_vector(const struct vector_type *type, struct buffer *values);

/* Trains on the stored vectors in `values`, unless the method needs no training. The model borrows
 * `payload`. */
void make_model(const struct field *field, const struct buffer *values, struct buffer *payload,
                struct model *model);

struct encoded {
    struct buffer bytes;
    struct codes codes;
};

/* Each of the stored vectors is a row. */
void encoded_open(struct encoded *encoded, const struct field *field, const struct model *model,
                  struct bytes values);

static inline void encoded_clear(struct encoded *encoded)
{
    buffer_clear(&encoded->bytes);
}

/* Scans every leaf as a search would, and gives each row its estimate in the nearest of its leaves.
 */
void estimate_rows(const struct model *model, const struct encoded *encoded, const void *query,
                   float *estimates);
