/* Where a rewrite puts an input's rows: a mask of those it keeps, and a directory of ranks. */
#pragma once

#include "io/base/bitmap.h"
#include "io/base/error.h"

struct row_map {
    /* NULL when every row is kept. */
    const uint64_t *kept;
    /* For each word of `kept`, the new place of its first kept row. */
    uint32_t *ranks;
    uint32_t first_place;
    uint32_t kept_rows;
};

/* The map borrows `kept`. */
varve_status row_map_open(struct row_map *map, const uint64_t *kept, uint32_t rows,
                          uint32_t first_place, varve_error *err);
void row_map_clear(struct row_map *map);

static inline uint64_t row_map_bytes(uint64_t rows)
{
    return bitmap_words(rows) * sizeof(uint32_t);
}

static inline bool row_map_keeps(const struct row_map *map, uint32_t row)
{
    return !map->kept || bitmap_get(map->kept, row);
}

/* For a row that is not kept, the place of the next one that is. */
static inline uint32_t row_map_place(const struct row_map *map, uint32_t row)
{
    if (!map->kept)
        return map->first_place + row;
    return map->ranks[row / 64] +
           count_bits(map->kept[row / 64] & ((UINT64_C(1) << (row % 64)) - 1));
}

/* How many rows are kept from `first` to `last`, both included. */
static inline uint32_t row_map_count(const struct row_map *map, uint32_t first, uint32_t last)
{
    return row_map_place(map, last) + row_map_keeps(map, last) - row_map_place(map, first);
}
