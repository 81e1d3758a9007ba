/* What a shelf's grid says of one query: the most that a record can score in each of its
 * superblocks, and in each block of those. A bound of 0 means that no record there matches. */
#pragma once

#include "io/format/bmp/grid.h"
#include "libreader/sparse/records.h"

struct shelf_bounds {
    struct bmp_shelf shelf;
    /* Those of the query's dimensions that it has. Each step is times the query's weight. */
    struct grid_row *rows;
    uint32_t row_count;
};

/* False on a failure, which is left in the context. */
bool shelf_bounds_open(struct shelf_bounds *bounds, struct records *records, uint32_t number);
void shelf_bound_superblocks(const struct shelf_bounds *bounds, float sums[BMP_SHELF_SUPERBLOCKS]);
/* `places` are some of its superblocks, ascending. Only the sums of their blocks mean anything. */
void shelf_bound_blocks(const struct shelf_bounds *bounds, const uint8_t *places, uint32_t count,
                        float sums[BMP_SHELF_SUPERBLOCKS * BMP_SUPERBLOCK_BLOCKS]);
