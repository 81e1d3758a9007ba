/* Counts different values by their hashes, in bounded memory. */
#pragma once

#include "io/base/error.h"

struct distinct {
    size_t count;
    /* Some values were not kept, so there are more than `count`, and a repeat may go unseen. */
    bool has_overflowed;

    uint64_t *slots;
    size_t capacity;
};

/* Keeps no new value once it holds `most`. */
varve_status distinct_add(struct distinct *distinct, struct bytes value, size_t most,
                          bool *is_repeat, varve_error *err);
void distinct_clear(struct distinct *distinct);
