#include "compaction/rewriters/item_maps.h"

#include <inttypes.h>

#include "io/format/order/order.h"
#include "io/format/text/chunks.h"
#include "io/format/vectors/vectors.h"

/* Gives the next input a cleared bitmap, unless it keeps everything. */
static varve_status begin_input(struct item_maps *maps, const struct rewrite *rewrite,
                                uint32_t input, uint32_t count, varve_error *err)
{
    maps->counts[input] = count;
    if (!rewrite->inputs[input].map.kept || count == 0)
        return VARVE_OK;
    maps->bytes += bitmap_words(count) * sizeof(uint64_t) + row_map_bytes(count);
    TRY(rewrite_afford(rewrite, maps->bytes, err));
    maps->kept[input] = calloc(bitmap_words(count), sizeof(uint64_t));
    return maps->kept[input] ? VARVE_OK : fail_memory(err);
}

static varve_status end_input(struct item_maps *maps, const struct rewrite *rewrite, uint32_t input,
                              varve_error *err)
{
    struct row_map *map = &maps->maps[input];
    TRY(row_map_open(map, maps->kept[input], maps->counts[input], maps->total, err));
    if (map->kept_rows > MAX_SEGMENT_VECTORS - maps->total)
        return fail(err, VARVE_LIMIT,
                    "%s: one segment cannot hold more than %d vectors or chunks of a field",
                    rewrite->volume->directory.path, MAX_SEGMENT_VECTORS);
    maps->total += map->kept_rows;
    return VARVE_OK;
}

void item_maps_of_rows(struct item_maps *maps, const struct rewrite *rewrite)
{
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        maps->maps[i] = rewrite->inputs[i].map;
        maps->counts[i] = rewrite->inputs[i].segment->rows;
    }
    maps->total = rewrite->rows;
}

/* The number of the first part of a row, which may be one past the last. */
typedef uint32_t part_start(const struct section *section, uint32_t row);

/* `section` may be NULL. */
static varve_status add_parts(struct item_maps *maps, const struct rewrite *rewrite, uint32_t input,
                              const struct row_map *rows, const struct section *section,
                              part_start *start, varve_error *err)
{
    TRY(begin_input(maps, rewrite, input, section ? start(section, section->rows) : 0, err));
    for (uint32_t row = 0; section && maps->kept[input] && row < section->rows; row++) {
        uint32_t end = row_map_keeps(rows, row) ? start(section, row + 1) : 0;
        for (uint32_t part = start(section, row); part < end; part++)
            bitmap_set(maps->kept[input], part);
    }
    return end_input(maps, rewrite, input, err);
}

static uint32_t first_vector(const struct section *section, uint32_t row)
{
    return vectors_start(vectors_of(section), row);
}

varve_status item_maps_of_vectors(struct item_maps *maps, const struct rewrite *rewrite,
                                  const struct field *field, varve_error *err)
{
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        const struct rewrite_input *input = &rewrite->inputs[i];
        const struct section *section =
            segment_section(input->segment, field, REPRESENTATION_VECTORS);
        if (section && !vectors_are_in_order(section))
            return fail_section(err, section);
        TRY(add_parts(maps, rewrite, i, &input->map, section, first_vector, err));
    }
    return VARVE_OK;
}

varve_status item_maps_of_chunks(struct item_maps *maps, const struct item_maps *places,
                                 const struct rewrite *rewrite, const struct field *field,
                                 varve_error *err)
{
    maps->bytes = places->bytes;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        const struct section *section =
            segment_section(rewrite->inputs[i].segment, field, REPRESENTATION_TEXT);
        if (section && !chunks_ascend(section))
            return fail_section(err, section);
        TRY(add_parts(maps, rewrite, i, &places->maps[i], section, chunks_start, err));
    }
    return VARVE_OK;
}

varve_status item_maps_of_places(struct item_maps *maps, const struct item_maps *items,
                                 const struct rewrite *rewrite, const struct field *field,
                                 varve_error *err)
{
    maps->bytes = items->bytes;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        const struct section *section =
            segment_section(rewrite->inputs[i].segment, field, REPRESENTATION_ORDER);
        const struct order *order = order_of(section);
        if (!order) {
            maps->maps[i] = items->maps[i];
            maps->counts[i] = items->counts[i];
            maps->total += items->maps[i].kept_rows;
            continue;
        }
        if (!order_is_sound(order))
            return fail_section(err, section);
        TRY(begin_input(maps, rewrite, i, items->counts[i], err));
        for (uint32_t place = 0; maps->kept[i] && place < items->counts[i]; place++)
            if (row_map_keeps(&items->maps[i], order_item(order, place)))
                bitmap_set(maps->kept[i], place);
        TRY(end_input(maps, rewrite, i, err));
    }
    return VARVE_OK;
}

void item_maps_clear(struct item_maps *maps)
{
    for (uint32_t i = 0; i < MOST_REWRITE_INPUTS; i++) {
        if (maps->kept[i])
            row_map_clear(&maps->maps[i]);
        free(maps->kept[i]);
    }
}
