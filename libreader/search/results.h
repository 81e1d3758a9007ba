/* A search's answer. It borrows nothing from the snapshot. */
#pragma once

#include <varve/reader.h>

#include "io/base/arena.h"
#include "io/base/buffer.h"

struct facet_result {
    const char *field;
    varve_facet_value *values;
    size_t count;
};

struct stats_result {
    const char *field;
    varve_stats stats;
};

struct hit_chunks {
    varve_chunk *list;
    size_t count;
};

struct hit_branch {
    varve_branch branch;
    struct hit_chunks chunks;
};

struct hit_branches {
    struct hit_branch *list;
    size_t count;
};

struct hit_highlights {
    const varve_highlight *list;
    size_t count;
};

#define MOST_NOTES 5

struct varve_results {
    uint64_t generation;
    uint64_t took_us;
    bool counted;
    uint64_t total;
    struct facet_result *facets;
    size_t facet_count;
    struct stats_result *stats;
    size_t stats_count;
    /* One for each hit; NULL unless the query scores chunks. */
    struct hit_chunks *chunks;
    /* Likewise; NULL unless they were asked for. */
    struct hit_highlights *highlights;
    /* Likewise; NULL unless they were fused. */
    struct hit_branches *branches;
    varve_pruning *pruning;
    size_t pruning_count;
    const char *notes[MOST_NOTES];
    size_t note_count;
    /* Holds all of those. */
    struct arena arena;
    /* The hits' keys and documents. */
    struct buffer text;
    size_t count;
    varve_hit hits[];
};

DEFINE_AUTO(varve_results, varve_results_free)
