/* Rewrites a column with its overlays applied. An input that lacks it gives rows with no value. */
#include "compaction/rewriters/blocks.h"

#include "io/format/column/writer.h"

/* The shared strings get one such share of the budget. */
#define SHARED_SHARES 16

struct column_copy {
    struct column_writer writer;
    struct arena arena;
    struct column_cursor *cursor;
};

static void column_copy_clear(struct column_copy *copy)
{
    column_writer_clear(&copy->writer);
    arena_clear(&copy->arena);
}

static varve_status enter(struct column_copy *copy, const struct rewrite_input *input,
                          const struct field *field, varve_error *err)
{
    struct column_source source = rewrite_input_column(input, field);
    arena_reset(&copy->arena);
    copy->cursor = column_cursor_new(&copy->arena, &source);
    return copy->cursor ? VARVE_OK : fail_memory(err);
}

/* Codes of shared strings mean nothing in another column, and gathering them leaves behind the
 * strings that only dead rows have. */
static bool is_worth_copying(const struct row_block *block)
{
    if (block->bytes.size == 0 || block->bytes.data[0] > SHARES_STRINGS)
        return false;
    return block->rows >= COLUMN_BLOCK_ROWS / 2 || block->bytes.size >= COLUMN_BLOCK_BYTES / 2;
}

/* CODEC_BYTES covers an ordinary block. Only one long row makes a larger one. */
static uint64_t plain_bytes(const struct row_block *block)
{
    return block->bytes.size > 2 * COLUMN_BLOCK_BYTES ? block->bytes.size : 0;
}

static varve_status gather(void *context, const struct section *section,
                           const struct row_block *block, const struct row_map *map,
                           varve_error *err)
{
    (void)section;
    struct column_copy *copy = context;
    for (uint32_t row = block->first_row; row < block->first_row + block->rows; row++)
        if (row_map_keeps(map, row))
            TRY(column_writer_copy_row(&copy->writer, column_cursor_get(copy->cursor, row), err));
    return column_cursor_check(copy->cursor, err);
}

static varve_status flush(void *context, varve_error *err)
{
    return column_writer_flush(&((struct column_copy *)context)->writer, err);
}

static varve_status add_input(struct column_copy *copy, struct rewrite *rewrite,
                              struct rewrite_input *input, const struct field *field,
                              varve_error *err)
{
    TRY(enter(copy, input, field, err));
    const struct section *base = copy->cursor->source.base;
    if (!base)
        return gather(copy, NULL, &(struct row_block){.rows = input->segment->rows}, &input->map,
                      err);

    AUTO_FREE uint64_t *changed = NULL;
    TRY(rewrite_changed_rows(input, field, false, &changed, err));
    struct block_rewriter rewriter = {&copy->writer.blocks,
                                      is_worth_copying,
                                      plain_bytes,
                                      gather,
                                      flush,
                                      copy,
                                      changed,
                                      2 * copy->writer.shared.most_bytes};
    return rewrite_blocks(rewrite, input, base, &rewriter, err);
}

static varve_status find_any_value(struct column_copy *copy, const struct rewrite *rewrite,
                                   const struct field *field, bool *found, varve_error *err)
{
    for (const struct rewrite_input *input = rewrite->inputs;
         !*found && input < rewrite->inputs + rewrite->input_count; input++) {
        TRY(enter(copy, input, field, err));
        for (uint32_t row = 0; !*found && row < input->segment->rows; row++)
            *found =
                row_map_keeps(&input->map, row) && column_cursor_get(copy->cursor, row).count > 0;
        TRY(column_cursor_check(copy->cursor, err));
    }
    return VARVE_OK;
}

varve_status column_rewrite(struct rewrite *rewrite, const struct field *field,
                            const struct section *const *sections, struct sink *sink,
                            varve_error *err)
{
    (void)sections;
    SCOPED(column_copy) copy = {0};
    uint64_t shared_bytes =
        field_column(field) == COLUMN_STRINGS ? rewrite->budget.spare_bytes / SHARED_SHARES : 0;
    column_writer_start(&copy.writer, field, LESSER(shared_bytes, MOST_SHARED_BYTES), sink);

    /* A folded column is written even if it is empty, since it must hide the segment's own. */
    bool is_needed = rewrite->only_field != NULL;
    TRY(find_any_value(&copy, rewrite, field, &is_needed, err));
    if (!is_needed)
        return VARVE_OK;
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        TRY(add_input(&copy, rewrite, &rewrite->inputs[i], field, err));
    return column_writer_finish(&copy.writer, err);
}
