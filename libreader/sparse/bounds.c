#include "libreader/sparse/bounds.h"

#include <float.h>

/* Covers the rounding in a score's sum and in a bound's, for the longest query. */
#define BOUND_MARGIN (1 + 4.0F * MAX_SPARSE_QUERY_DIMENSIONS * FLT_EPSILON)

bool shelf_bounds_open(struct shelf_bounds *bounds, struct records *records, uint32_t number)
{
    const struct sparse_vector *query = records->query;
    bounds->row_count = 0;
    bounds->rows = match_allocate(&records->context, query->count * sizeof *bounds->rows);
    if (!bounds->rows ||
        !records_check(records, bmp_open_shelf(bmp_of(records->index), number, &bounds->shelf)))
        return false;
    for (size_t i = 0; i < query->count; i++) {
        struct grid_row *row = &bounds->rows[bounds->row_count];
        if (!records_check(records, bmp_find_row(&bounds->shelf, query->dimensions[i], row)))
            return false;
        if (row->count == 0)
            continue;
        prefetch_past(row->tops, 0);
        /* Below the least normal float, rounding is coarser than any margin. */
        row->step = row->step * query->weights[i] * BOUND_MARGIN + FLT_MIN;
        bounds->row_count++;
    }
    return true;
}

void shelf_bound_superblocks(const struct shelf_bounds *bounds, float sums[BMP_SHELF_SUPERBLOCKS])
{
    memset(sums, 0, BMP_SHELF_SUPERBLOCKS * sizeof *sums);
    for (const struct grid_row *row = bounds->rows; row < bounds->rows + bounds->row_count; row++) {
        if (!row->places) {
            kernels->add_levels(row->tops, NULL,
                                (uint32_t)divide_up(row->count, BMP_LEVELS_IN_WORD), row->step,
                                sums);
            continue;
        }
        for (size_t i = 0; i < row->count; i++) {
            uint32_t level =
                level_in(u32_at(row->tops, i / BMP_LEVELS_IN_WORD), i % BMP_LEVELS_IN_WORD);
            sums[row->places[i]] += row->step * (float)(int)level;
        }
    }
}

void shelf_bound_blocks(const struct shelf_bounds *bounds, const uint8_t *places, uint32_t count,
                        float sums[BMP_SHELF_SUPERBLOCKS * BMP_SUPERBLOCK_BLOCKS])
{
    memset(sums, 0, sizeof *sums * BMP_SHELF_SUPERBLOCKS * BMP_SUPERBLOCK_BLOCKS);
    for (const struct grid_row *row = bounds->rows; row < bounds->rows + bounds->row_count; row++) {
        /* Picking words out costs about as much as adding them. */
        if (row->places || 2 * count > row->count) {
            kernels->add_levels(row->words, row->places, row->count, row->step, sums);
            continue;
        }
        uint32_t words[BMP_SHELF_SUPERBLOCKS];
        for (size_t i = 0; i < count; i++)
            words[i] = u32_at(row->words, places[i]);
        kernels->add_levels((const uint8_t *)words, places, count, row->step, sums);
    }
}
