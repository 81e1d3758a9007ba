/* Builds the Bloom filter of a text section's terms. Their number is not known beforehand, so it
 * starts large, and is halved at the end for as long as they leave it sparse. */
#pragma once

#include "io/base/buffer.h"

struct term_filter {
    /* Of uint64_t: none, or a power of two. A failure stays in it. */
    struct buffer words;
    uint64_t most_terms;
    uint64_t term_count;
};

/* With no terms to expect, there is no filter. */
void term_filter_start(struct term_filter *filter, uint64_t most_terms);
void term_filter_add(struct term_filter *filter, struct bytes term);
/* Both were started alike. */
void term_filter_join(struct term_filter *filter, const struct term_filter *other);
/* Returns the number of words. */
uint32_t term_filter_finish(struct term_filter *filter);
