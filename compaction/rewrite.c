#include "compaction/rewrite.h"

#include <inttypes.h>

#include "compaction/rewriters/rewriter.h"
#include "compaction/sections.h"

_Static_assert(MOST_REWRITE_INPUTS <= FILE_QUEUE_DEPTH, "the inputs share one queue");

static varve_status map_rows(struct rewrite *rewrite, varve_error *err)
{
    for (struct rewrite_input *input = rewrite->inputs;
         input < rewrite->inputs + rewrite->input_count; input++) {
        const uint64_t *kept =
            rewrite->drops_dead_rows || input->drops_dead_rows ? input->live : NULL;
        TRY(row_map_open(&input->map, kept, input->segment->rows, rewrite->rows, err));
        rewrite->rows += input->map.kept_rows;
        if (rewrite->rows > MAX_SEGMENT_ROWS)
            return fail(err, VARVE_LIMIT, "%s: one segment cannot hold more than %" PRIu32 " rows",
                        rewrite->volume->directory.path, MAX_SEGMENT_ROWS);
    }
    return VARVE_OK;
}

/* Its row map, a bitmap of its updated rows, and the output's checksums for its pages. */
static uint64_t held_for(const struct rewrite_input *input)
{
    uint32_t rows = input->segment->rows;
    bool has_updates = input->state && input->state->column_count > 0;
    uint64_t pages = input->segment->artifact.ref.size / ARTIFACT_PAGE_BYTES;
    return (input->map.kept ? row_map_bytes(rows) : 0) +
           (has_updates ? bitmap_words(rows) * sizeof(uint64_t) : 0) + 2 * pages * sizeof(uint64_t);
}

static varve_status divide_budget(struct rewrite *rewrite, varve_error *err)
{
    uint64_t rows = 0;
    uint64_t held_bytes = 0;
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        rows += rewrite->inputs[i].segment->rows;
        held_bytes += held_for(&rewrite->inputs[i]);
    }
    if (budget_least_for(rows) > rewrite->budget_bytes)
        return fail(err, VARVE_LIMIT,
                    "%s: rewriting %" PRIu64 " rows needs a memory budget of at least %" PRIu64
                    " MiB",
                    rewrite->volume->directory.path, rows, divide_up(budget_least_for(rows), MIB));
    rewrite->budget = budget_divide(rewrite->budget_bytes, held_bytes, rewrite->input_count);
    return rewrite_afford(rewrite, CODEC_BYTES, err);
}

static varve_status check_layer(const struct rewrite *rewrite, const struct artifact *artifact,
                                varve_error *err)
{
    if (artifact->ref.offset == 0)
        TRY(mapping_check(&rewrite->volume->directory, artifact->mapping, err));
    return artifact_verify(artifact, err);
}

/* The segment itself is checked as it is read. */
static varve_status check_layers(const struct rewrite *rewrite, const struct segment_state *state,
                                 varve_error *err)
{
    for (uint32_t number = 0; state && number < state->column_count; number++) {
        const struct column_stack *stack = &state->columns[number];
        if (rewrite->only_field && stack->field->number != rewrite->only_field->number)
            continue;
        if (stack->folded)
            TRY(check_layer(rewrite, &stack->folded->artifact, err));
        for (uint32_t i = 0; i < stack->overlay_count; i++)
            TRY(check_layer(rewrite, &stack->overlays[i]->artifact, err));
    }
    for (uint32_t i = 0; state && !rewrite->only_field && i < state->new_codes_count; i++)
        TRY(check_layer(rewrite, &state->new_codes[i].artifact, err));
    return VARVE_OK;
}

static varve_status write_output(struct rewrite *rewrite, varve_error *err)
{
    SCOPED(segment_writer) writer;
    (rewrite->only_field ? segment_writer_start_column : segment_writer_start)(&writer,
                                                                               rewrite->volume);
    writer.output.needs_file = rewrite->needs_file;
    writer.output.most_writes = rewrite->budget.write_count;
    writer.output.sink.drain_at = rewrite->budget.write_bytes;
    TRY(rewrite_sections(rewrite, &writer, err));
    return segment_writer_finish(&writer, rewrite->rows, &rewrite->draft, err);
}

varve_status rewrite_run(struct rewrite *rewrite, varve_error *err)
{
    TRY(map_rows(rewrite, err));
    if (rewrite->rows == 0)
        return VARVE_OK;
    TRY(divide_budget(rewrite, err));
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        TRY(check_layers(rewrite, rewrite->inputs[i].state, err));
    struct budget whole = rewrite->budget;
    varve_status status = write_output(rewrite, err);
    if (status != VARVE_LIMIT || !rewrite->pool)
        return status;
    /* What did not fit beside other threads may fit alone. */
    rewrite->budget = whole;
    rewrite->pool = NULL;
    return write_output(rewrite, err);
}

void rewrite_clear(struct rewrite *rewrite)
{
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        row_map_clear(&rewrite->inputs[i].map);
    draft_clear(&rewrite->draft);
}
