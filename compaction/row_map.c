#include "compaction/row_map.h"

#include "io/base/cleanup.h"

varve_status row_map_open(struct row_map *map, const uint64_t *kept, uint32_t rows,
                          uint32_t first_place, varve_error *err)
{
    *map = (struct row_map){.kept = kept, .first_place = first_place, .kept_rows = kept ? 0 : rows};
    if (!kept)
        return VARVE_OK;
    map->ranks = malloc(row_map_bytes(rows));
    if (!map->ranks)
        return fail_memory(err);
    for (size_t i = 0; i < bitmap_words(rows); i++) {
        map->ranks[i] = first_place + map->kept_rows;
        map->kept_rows += count_bits(kept[i]);
    }
    return VARVE_OK;
}

void row_map_clear(struct row_map *map)
{
    free(TAKE(map->ranks));
}
