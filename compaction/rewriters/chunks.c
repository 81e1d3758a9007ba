#include "compaction/rewriters/chunks.h"

#include "io/format/text/chunks.h"

static varve_status mark_kept(const struct section *section, const struct row_map *rows,
                              uint64_t **kept, varve_error *err)
{
    *kept = calloc(bitmap_words(text_section_of(section)->rows), sizeof **kept);
    if (!*kept)
        return fail_memory(err);
    for (uint32_t row = 0; row < section->rows; row++) {
        uint32_t end = row_map_keeps(rows, row) ? chunks_start(section, row + 1) : 0;
        for (uint32_t chunk = chunks_start(section, row); chunk < end; chunk++)
            bitmap_set(*kept, chunk);
    }
    return VARVE_OK;
}

varve_status chunk_maps_open(struct chunk_maps *maps, const struct rewrite *rewrite,
                             const struct section *const *sections, varve_error *err)
{
    uint32_t next_place = 0;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        if (!sections[i])
            continue;
        if (!chunks_ascend(sections[i]))
            return fail_section(err, sections[i]);
        uint32_t count = text_section_of(sections[i])->rows;
        if (rewrite->inputs[i].map.kept) {
            maps->bytes += bitmap_words(count) * sizeof(uint64_t) + row_map_bytes(count);
            TRY(rewrite_afford(rewrite, maps->bytes, err));
            TRY(mark_kept(sections[i], &rewrite->inputs[i].map, &maps->kept[i], err));
        }
        TRY(row_map_open(&maps->maps[i], maps->kept[i], count, next_place, err));
        next_place += maps->maps[i].kept_rows;
    }
    return VARVE_OK;
}

void chunk_maps_clear(struct chunk_maps *maps)
{
    for (uint32_t i = 0; i < MOST_REWRITE_INPUTS; i++) {
        row_map_clear(&maps->maps[i]);
        free(maps->kept[i]);
    }
}
