/* Which chunks of a chunked field belong to which row. A chunk's ID is its place in the section,
 * and its ordinal is its place in its row. docs/format/text.md. */
#pragma once

#include "io/format/text/text.h"

#define NO_CHUNK_ROW UINT32_MAX

/* The ID of the row's first chunk, or of the next row's if it has none. `row` may be one past the
 * last. Whatever the table holds, the answer is never past the number of chunks. */
static inline uint32_t chunks_start(const struct section *section, uint32_t row)
{
    const struct text_section *text = text_section_of(section);
    uint32_t start = row > 0 ? u32_at(text->chunk_ends, LESSER(row, section->rows) - 1) : 0;
    return LESSER(start, text->rows);
}

/* The row that has the chunk, sought from the row `from` on; NO_CHUNK_ROW if none has. */
uint32_t chunks_find_row(const struct section *section, uint32_t chunk, uint32_t from);

bool chunks_ascend(const struct section *section);

/* Whether the row has a value for the field, chunked or not. */
static inline bool text_has_row(const struct section *section, uint32_t row)
{
    const struct text_section *text = text_section_of(section);
    return text->chunk_ends ? chunks_start(section, row) < chunks_start(section, row + 1)
                            : length_entry(text->lengths, row) != 0;
}
