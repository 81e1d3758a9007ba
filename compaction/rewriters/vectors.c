/* Rewrites a field's vectors: it copies each stretch of kept rows, and skips each of dead ones. */
#include "io/format/vectors/vectors.h"
#include "compaction/rewriters/rewriter.h"

/* The end of the stretch of rows from `row` that are kept, or are not, as that one is. */
static uint32_t end_of_stretch(const struct row_map *map, uint32_t row, uint32_t rows)
{
    if (!map->kept)
        return rows;
    uint64_t same = row_map_keeps(map, row) ? UINT64_MAX : 0;
    while (row < rows) {
        uint64_t others = (map->kept[row / 64] ^ same) >> (row % 64);
        row += others != 0 ? (uint32_t)__builtin_ctzll(others) : 64 - row % 64;
        if (others != 0)
            break;
    }
    return LESSER(row, rows);
}

static varve_status copy_bytes(struct rewrite *rewrite, struct rewrite_input *input,
                               struct bytes bytes, struct sink *sink, varve_error *err)
{
    while (bytes.size > 0) {
        struct bytes piece = bytes_at(bytes.data, LESSER(bytes.size, READ_WINDOW_BYTES));
        TRY(rewrite_reach(rewrite, input, piece, err));
        TRY(sink_write(sink, piece, err));
        bytes = bytes_from(bytes, piece.size);
    }
    return VARVE_OK;
}

static varve_status copy_values(struct rewrite *rewrite, struct rewrite_input *input,
                                const struct section *section, uint64_t *count, struct sink *sink,
                                varve_error *err)
{
    if (!vectors_are_in_order(section))
        return fail_section(err, section);
    for (uint32_t row = 0, end = 0; row < section->rows; row = end) {
        end = end_of_stretch(&input->map, row, section->rows);
        struct bytes values = vectors_between(vectors_of(section), row, end);
        if (row_map_keeps(&input->map, row))
            *count +=
                vectors_start(vectors_of(section), end) - vectors_start(vectors_of(section), row);
        TRY(row_map_keeps(&input->map, row) ? copy_bytes(rewrite, input, values, sink, err)
                                            : rewrite_skip(rewrite, input, values, err));
    }
    return VARVE_OK;
}

static uint32_t count_in_row(const struct section *section, uint32_t row)
{
    return section ? vectors_in_row(vectors_of(section), row) : 0;
}

static bool has_one_each(const struct rewrite_input *input, const struct section *section)
{
    bool is_plain = section && !vectors_of(section)->ends;
    for (uint32_t row = 0; !is_plain && row < input->segment->rows; row++)
        if (row_map_keeps(&input->map, row) && count_in_row(section, row) != 1)
            return false;
    return true;
}

static varve_status write_ends(const struct rewrite_input *input, const struct section *section,
                               uint32_t *end, struct sink *sink, varve_error *err)
{
    for (uint32_t row = 0; row < input->segment->rows; row++) {
        if (!row_map_keeps(&input->map, row))
            continue;
        *end += count_in_row(section, row);
        buffer_u32(&sink->buffer, *end);
        TRY(sink_settle(sink, err));
    }
    return VARVE_OK;
}

static varve_status write_byte_ends(const struct rewrite_input *input,
                                    const struct section *section, uint64_t *end, struct sink *sink,
                                    varve_error *err)
{
    for (uint32_t row = 0; row < input->segment->rows; row++) {
        if (!row_map_keeps(&input->map, row))
            continue;
        *end += section ? vectors_between(vectors_of(section), row, row + 1).size : 0;
        buffer_u64(&sink->buffer, *end);
        TRY(sink_settle(sink, err));
    }
    return VARVE_OK;
}

varve_status vectors_rewrite(struct rewrite *rewrite, const struct field *field,
                             const struct section *const *sections, struct sink *sink,
                             varve_error *err)
{
    struct vectors_footer footer = {0};
    uint64_t count = 0;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        if (sections[i])
            TRY(copy_values(rewrite, &rewrite->inputs[i], sections[i], &count, sink, err));
        footer.has_ends |= !has_one_each(&rewrite->inputs[i], sections[i]);
    }

    if (count > MAX_SEGMENT_VECTORS)
        return fail(err, VARVE_LIMIT,
                    "%s: one segment cannot hold more than %d vectors of field %s",
                    rewrite->volume->directory.path, MAX_SEGMENT_VECTORS, QUOTED(field->name));
    if (count == 0)
        return VARVE_OK;
    footer.count = (uint32_t)count;
    uint64_t byte_end = 0;
    for (uint32_t i = 0; vectors_have_byte_ends(field) && i < rewrite->input_count; i++)
        TRY(write_byte_ends(&rewrite->inputs[i], sections[i], &byte_end, sink, err));
    for (uint32_t i = 0, end = 0; footer.has_ends && i < rewrite->input_count; i++)
        TRY(write_ends(&rewrite->inputs[i], sections[i], &end, sink, err));
    return sink_write(sink, bytes_at(&footer, sizeof footer), err);
}
