/* A sparse vector: the rules for its weights, and the form in which it is staged and stored. That
 * is a varint count, then for each dimension its distance from the last, as a varint, and an f32.
 */
#pragma once

#include "io/base/arena.h"
#include "io/base/buffer.h"
#include "io/base/cursor.h"
#include "io/base/limits.h"
#include "io/schema/vector.h"

struct sparse_vector {
    const uint32_t *dimensions;
    const float *weights;
    size_t count;
};

/* The choices for "weights", which end with NULL, and the encoding of each. */
extern const char *const weight_names[];
extern const enum vector_encoding weight_encodings[];
const char *weights_name(enum vector_encoding encoding);

/* Gives a copy whose dimensions ascend. VARVE_INVALID, with the position and the cause, if one is
 * repeated or the encoding cannot hold its weight. */
varve_status sparse_sort(const struct sparse_vector *given, enum vector_encoding encoding,
                         struct arena *arena, struct sparse_vector *sorted, varve_error *err);
void sparse_encode(const struct sparse_vector *sorted, struct buffer *out);

/* Reads one of the vectors that lie side by side in `in`. Anything malformed fails that cursor. */
struct sparse_reader {
    struct cursor *in;
    uint32_t left;
    uint32_t dimension;
    float weight;
};

static inline struct sparse_reader sparse_reader_on(struct cursor *in)
{
    return (struct sparse_reader){.in = in, .left = cursor_count(in, MAX_SPARSE_DIMENSIONS)};
}

static inline bool sparse_reader_next(struct sparse_reader *reader)
{
    if (reader->left == 0)
        return false;
    reader->left--;
    reader->dimension += cursor_count(reader->in, UINT32_MAX - reader->dimension);
    cursor_copy(reader->in, &reader->weight, sizeof reader->weight);
    if (!(reader->weight >= 0 && reader->weight <= (float)MAX_SPARSE_WEIGHT))
        cursor_fail(reader->in);
    return !reader->in->failed;
}

void sparse_skip(struct cursor *in);
void sparse_write_json(struct cursor *in, struct buffer *out);
