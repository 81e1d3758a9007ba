#include "compaction/rewriters/rewriter.h"

#include <inttypes.h>

static varve_status mark_rows(const struct column_source *source, bool folded_too,
                              uint64_t **bitmap, varve_error *err)
{
    if (source->overlay_count == 0 && !(folded_too && source->updated))
        return VARVE_OK;
    if (!*bitmap)
        *bitmap = calloc(bitmap_words(source->rows), sizeof **bitmap);
    return *bitmap ? column_source_mark_rows(source, folded_too, *bitmap, err) : fail_memory(err);
}

varve_status rewrite_changed_rows(const struct rewrite_input *input, const struct field *field,
                                  bool folded_too, uint64_t **bitmap, varve_error *err)
{
    struct column_source source = rewrite_input_column(input, field);
    *bitmap = NULL;
    return mark_rows(&source, folded_too, bitmap, err);
}

varve_status rewrite_updated_rows(const struct rewrite_input *input, bool stored_only,
                                  uint64_t **bitmap, varve_error *err)
{
    *bitmap = NULL;
    for (uint32_t i = 0; input->state && i < input->state->column_count; i++) {
        struct column_source source = rewrite_input_column(input, input->state->columns[i].field);
        if (field_may_be_in_documents(source.field) || !stored_only)
            TRY(mark_rows(&source, true, bitmap, err));
    }
    return VARVE_OK;
}

const struct new_order *rewrite_new_order(const struct rewrite *rewrite, const struct field *field)
{
    for (size_t i = 0; i < rewrite->new_order_count; i++)
        if (rewrite->new_orders[i].field->number == field->number)
            return &rewrite->new_orders[i];
    return NULL;
}

varve_status rewrite_report(const struct rewrite *rewrite, uint64_t bytes, varve_error *err)
{
    return progress_advance(&rewrite->progress, bytes, err);
}

/* What lies in any other artifact was checked at the start. */
static bool is_in_segment(const struct rewrite_input *input, const uint8_t *at)
{
    return read_ahead_offset(&input->ahead, at) <= input->segment->artifact.whole.size;
}

varve_status rewrite_read_more(struct rewrite *rewrite, struct rewrite_input *input,
                               const uint8_t *end, varve_error *err)
{
    while (is_in_segment(input, end) && !read_ahead_covers(&input->ahead, end)) {
        uint64_t before = input->ahead.checked;
        TRY(read_ahead_step(&input->ahead, err));
        TRY(rewrite_report(rewrite, input->ahead.checked - before, err));
    }
    return VARVE_OK;
}

varve_status rewrite_skip(struct rewrite *rewrite, struct rewrite_input *input, struct bytes bytes,
                          varve_error *err)
{
    if (!is_in_segment(input, bytes.data))
        return VARVE_OK;
    uint64_t start = read_ahead_offset(&input->ahead, bytes.data);
    if (start != input->ahead.skipped)
        TRY(rewrite_read_more(rewrite, input, bytes.data, err));
    input->ahead.skipped = start + bytes.size;
    return VARVE_OK;
}

varve_status rewrite_refuse(const struct rewrite *rewrite, uint64_t bytes, varve_error *err)
{
    const struct budget *budget = &rewrite->budget;
    return fail(err, VARVE_LIMIT,
                "%s: rewriting %" PRIu32 " rows needs a memory budget of at least %" PRIu64
                " MiB, and perhaps more; it has %" PRIu64,
                rewrite->volume->directory.path, rewrite->rows,
                divide_up(budget_needed_for(budget, bytes), MIB), budget->total_bytes / MIB);
}
