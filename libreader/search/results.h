/* A search's answer. It borrows nothing from the snapshot. */
#pragma once

#include <varve/reader.h>

#include "io/base/buffer.h"

struct varve_results {
    uint64_t generation;
    uint64_t took_us;
    bool counted;
    uint64_t total;
    /* The hits' keys and documents. */
    struct buffer text;
    size_t count;
    varve_hit hits[];
};

DEFINE_AUTO(varve_results, varve_results_free)
