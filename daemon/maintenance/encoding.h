/* Encodes published segments with a model: a new one, or the present one where a segment was built
 * while the model changed. A segment is searched exactly until it has codes. */
#pragma once

#include "daemon/commit/writer.h"

struct segment_codes {
    uint64_t segment;
    struct draft draft;
};

struct encoding {
    struct writer *writer;
    const struct model *model;
    struct progress progress;
    /* Of struct segment_codes. */
    struct buffer built;
};

void encoding_clear(struct encoding *encoding);

/* The field's vectors, if the segment has some that are worth using: it has a live row, and is not
 * in quarantine. The caller holds `state_lock`. */
const struct section *usable_vectors(const struct writer *writer, const struct segment_state *state,
                                     uint32_t field);

/* Checks their checksums. Damage puts the segment in quarantine. */
varve_status verify_vectors(struct writer *writer, const struct segment_state *state,
                            const struct section *vectors, varve_error *err);

/* Builds codes for the segment, unless it has no usable vectors, or they are built. */
varve_status encoding_add(struct encoding *encoding, const struct segment_state *state,
                          varve_error *err);
/* NULL if none are built. */
struct draft *encoding_find(const struct encoding *encoding, uint64_t segment);

/* The size of the vectors that lack codes. The caller holds `state_lock`. */
uint64_t bytes_to_encode(const struct writer *writer);

/* Builds and publishes the codes that are missing: those of the plan's segments, or with NULL, all.
 */
varve_status encode_missing(struct writer *writer, const struct rewrite_plan *plan,
                            const struct progress *progress, varve_error *err);
