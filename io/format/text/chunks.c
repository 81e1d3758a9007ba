#include "io/format/text/chunks.h"

/* It gallops, since the row is usually near. */
uint32_t chunks_find_row(const struct section *section, uint32_t chunk, uint32_t from)
{
    const uint8_t *ends = text_section_of(section)->chunk_ends;
    if (from >= section->rows)
        return NO_CHUNK_ROW;
    uint32_t span = 1;
    for (; span < section->rows - from && u32_at(ends, from + span - 1) <= chunk; span *= 2)
        from += span;
    uint32_t row = from + search_u32(ends + from * sizeof(uint32_t),
                                     LESSER(span, section->rows - from), chunk + 1);
    bool has_it = chunks_start(section, row) <= chunk && chunk < chunks_start(section, row + 1);
    return has_it ? row : NO_CHUNK_ROW;
}

bool chunks_ascend(const struct section *section)
{
    const uint8_t *ends = text_section_of(section)->chunk_ends;
    for (uint32_t row = 1; ends && row < section->rows; row++)
        if (u32_at(ends, row) < u32_at(ends, row - 1))
            return false;
    return true;
}
