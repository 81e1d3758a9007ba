/* Large segments with every representation at once. Their documents are not kept, so they serve to
 * compare one rewrite with another, and to watch what a rewrite reads and holds. */
#pragma once

#include "tests/conformance/fixture.h"

#define BULK_RARE_FIELDS 16

/* The schema has the key "id", the texts "body" and "parts" (chunked), the columns "tag" and
 * "number", the dense "vector", and the chunked texts "rare0" and so on. */
void bulk_open(struct fixture *fixture);

static inline const struct section *bulk_section(const struct specimen *specimen, const char *field,
                                                 enum representation kind)
{
    const struct segment *segment = specimen->segment;
    return segment_section(segment, schema_find(segment->schema, bytes_of(field)), kind);
}

/* Appends members to a document that so far has only its key. */
typedef void member_writer(uint32_t row, struct buffer *json);

/* All but the vector and the rare fields. The word "every" is in each body, and in each chunk. */
member_writer usual_members;

/* Every row is live. */
void bulk_build(struct specimen *specimen, struct fixture *fixture, uint32_t rows,
                member_writer *write);
/* Kills every `step`th row of [first, end). */
void bulk_kill(struct specimen *specimen, uint32_t first, uint32_t end, uint32_t step);

/* Damages the segment's file. */
void bulk_overwrite(const struct fixture *fixture, const struct specimen *specimen, uint64_t offset,
                    struct bytes bytes);

/* Compacts `inputs`, which ends with NULL, under the budget, pool and progress of `options`. */
varve_status bulk_compact(struct fixture *fixture, struct specimen *const *inputs,
                          struct rewrite options, struct specimen *output);
