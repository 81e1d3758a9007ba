/* What the subjects of sparse fields share. Their weights are ones that the field holds exactly,
 * whatever else is in a block; weights.c has those that it must round. */
#pragma once

#include "tests/conformance/subjects/subjects.h"

/* Appends the member "value", if any, and each of its vectors to `stored` in their staged form. */
void sparse_generate_values(const struct field *field, bool has_value, struct sample *sample,
                            struct buffer *stored);

/* A row's values are these, by ordinal and then by dimension. */
struct sparse_posting {
    uint32_t ordinal;
    uint32_t dimension;
    float weight;
};

void sparse_generate(const struct schema *schema, bool has_value, struct sample *sample);

/* A record's values in `records` are postings of any ordinal. It gives them to their rows. */
varve_status sparse_gather_rows(const struct section *section, const struct decoded *records,
                                struct decoded *decoded, varve_error *err);
