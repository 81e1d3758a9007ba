/* Where a rewrite puts the chunks of a field: those of the rows that it keeps, in their order. */
#pragma once

#include "compaction/rewriters/rewriter.h"

struct chunk_maps {
    struct row_map maps[MOST_REWRITE_INPUTS];
    uint64_t *kept[MOST_REWRITE_INPUTS];
    /* The memory that they take. */
    uint64_t bytes;
};

/* `maps` is zeroed, and `sections` is as a section_rewriter gets it. */
varve_status chunk_maps_open(struct chunk_maps *maps, const struct rewrite *rewrite,
                             const struct section *const *sections, varve_error *err);
void chunk_maps_clear(struct chunk_maps *maps);
