/* A segment's vectors and codes as one generation has them. */
#pragma once

#include "io/format/vectors/vectors.h"
#include "libreader/view/view.h"

/* NULL if no row has a vector. */
static inline const struct section *segment_state_vectors(const struct segment_state *state,
                                                          const struct field *field)
{
    return segment_section(state->segment, field, REPRESENTATION_VECTORS);
}

/* Those for the generation's model; NULL if there are none. */
const struct section *segment_state_codes(const struct segment_state *state,
                                          const struct field *field);

/* Whether it has vectors that the field's model, if there is one, has yet to encode. */
static inline bool segment_state_lacks_codes(const struct segment_state *state,
                                             const struct field *field)
{
    return segment_state_vectors(state, field) && !segment_state_codes(state, field);
}

/* `codes` has its artifact. */
varve_status new_codes_open(struct new_codes *codes, const struct field *field, uint32_t rows,
                            varve_error *err);

/* VARVE_CORRUPT, naming the file, unless each field's codes are those of its model. */
varve_status segment_state_check_codes(const struct segment_state *state,
                                       const struct models *models, varve_error *err);

/* Checks the new codes' checksums, and all codes against their vectors. The segment has been
 * verified. */
varve_status segment_state_verify_codes(const struct segment_state *state, varve_error *err);

struct vector_counts {
    /* These two count those of dead rows too. */
    uint64_t all;
    uint64_t encoded;
    /* As if every row of a segment had equally many. */
    uint64_t likely_live;
    /* As if they were the last to die. */
    uint64_t likely_strays;
};

struct vector_counts view_count_vectors(const struct view *view, const struct field *field);
