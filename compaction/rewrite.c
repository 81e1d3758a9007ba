#include "compaction/rewrite.h"

#include "io/format/keys/writer.h"

static section_rewriter *const section_rewriters[REPRESENTATION_COUNT] = {
    [REPRESENTATION_KEYS] = keys_rewrite,     [REPRESENTATION_STORE] = store_rewrite,
    [REPRESENTATION_TEXT] = text_rewrite,     [REPRESENTATION_COLUMN] = column_rewrite,
    [REPRESENTATION_VALUES] = values_rewrite, [REPRESENTATION_UPDATED] = updated_rewrite,
};

_Static_assert(MOST_REWRITE_INPUTS <= FILE_QUEUE_DEPTH, "the inputs share one queue");

uint64_t rewrite_least_budget(uint64_t rows)
{
    return keys_writer_bytes((uint32_t)LESSER(rows, MAX_SEGMENT_ROWS));
}

static varve_status report(const struct rewrite *rewrite, uint64_t bytes, varve_error *err)
{
    const struct progress *progress = &rewrite->progress;
    return progress->advance ? progress->advance(progress->context, bytes, err) : VARVE_OK;
}

varve_status rewrite_read_more(struct rewrite *rewrite, struct rewrite_input *input,
                               const uint8_t *end, varve_error *err)
{
    /* What lies in any other artifact was checked at the start. */
    struct bytes whole = input->segment->artifact.whole;
    if ((uintptr_t)end - (uintptr_t)whole.data > whole.size)
        return VARVE_OK;
    while (!read_ahead_covers(&input->ahead, end)) {
        uint64_t before = input->ahead.checked;
        TRY(read_ahead_step(&input->ahead, err));
        TRY(report(rewrite, input->ahead.checked - before, err));
    }
    return VARVE_OK;
}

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

static varve_status map_rows(struct rewrite *rewrite, varve_error *err)
{
    for (struct rewrite_input *input = rewrite->inputs;
         input < rewrite->inputs + rewrite->input_count; input++) {
        const uint64_t *kept = rewrite->drops_dead_rows ? input->live : NULL;
        TRY(row_map_open(&input->map, kept, input->segment->rows, rewrite->rows, err));
        rewrite->rows += input->map.kept_rows;
        if (rewrite->rows > MAX_SEGMENT_ROWS)
            return fail(err, VARVE_LIMIT, "%s: one segment cannot hold more than %" PRIu32 " rows",
                        rewrite->volume->directory.path, MAX_SEGMENT_ROWS);
    }
    uint64_t needed = rewrite_least_budget(rewrite->rows);
    if (needed > rewrite->budget_bytes)
        return fail(err, VARVE_LIMIT,
                    "%s: rewriting %" PRIu32 " rows needs a memory budget of at least %" PRIu64
                    " MiB",
                    rewrite->volume->directory.path, rewrite->rows, divide_up(needed, MIB));
    return VARVE_OK;
}

/* Half of the budget that the key table leaves goes to reads, and half to writes. */
static unsigned affordable(const struct rewrite *rewrite, uint64_t each_bytes, unsigned most)
{
    uint64_t count = (rewrite->budget_bytes - rewrite_least_budget(rewrite->rows)) / 2 / each_bytes;
    return (unsigned)GREATER(LESSER(count, most), 1);
}

static varve_status check_columns(const struct rewrite_input *input, varve_error *err)
{
    const struct segment_state *state = input->state;
    for (uint32_t i = 0; state && i < state->column_count; i++)
        if (state->columns[i].folded)
            TRY(artifact_verify(&state->columns[i].folded->artifact, err));
    for (uint32_t i = 0; state && i < state->overlay_count; i++)
        TRY(artifact_verify(&state->overlays[i]->artifact, err));
    return VARVE_OK;
}

static varve_status start_reading(struct rewrite *rewrite, varve_error *err)
{
    unsigned most = LESSER(FILE_QUEUE_DEPTH / rewrite->input_count, MOST_READS_AHEAD);
    unsigned depth = affordable(rewrite, rewrite->input_count * READ_WINDOW_BYTES, most);
    for (struct rewrite_input *input = rewrite->inputs;
         input < rewrite->inputs + rewrite->input_count; input++) {
        const struct artifact *artifact = &input->segment->artifact;
        if (!rewrite->queue && artifact->ref.size > READ_WINDOW_BYTES)
            TRY(file_queue_open(rewrite->volume->ops, &rewrite->queue, err));
        TRY(read_ahead_open(&input->ahead, &rewrite->volume->directory, artifact, rewrite->queue,
                            depth, err));
        TRY(check_columns(input, err));
        TRY(report(rewrite, input->ahead.checked, err));
    }
    return VARVE_OK;
}

static const struct section *section_of(const struct rewrite_input *input,
                                        const struct field *field, enum representation kind)
{
    const struct column_stack *stack =
        input->state ? segment_state_stack(input->state, field->number) : NULL;
    return segment_section(stack && stack->folded ? stack->folded : input->segment, field, kind);
}

static varve_status rewrite_field(struct rewrite *rewrite, const struct field *field,
                                  struct segment_writer *writer, varve_error *err)
{
    bool has_overlays = false;
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        has_overlays |= rewrite_input_column(&rewrite->inputs[i], field).overlay_count > 0;

    for (enum representation kind = 0; kind < REPRESENTATION_COUNT; kind++) {
        const struct section *sections[MOST_REWRITE_INPUTS];
        bool is_there = has_overlays &&
                        representations[kind]->applies(rewrite->inputs[0].segment->schema, field);
        for (uint32_t i = 0; i < rewrite->input_count; i++) {
            sections[i] = section_of(&rewrite->inputs[i], field, kind);
            is_there |= sections[i] != NULL;
        }
        if (is_there)
            TRY(section_rewriters[kind](rewrite, field, sections, &writer->output.sink, err));
        segment_writer_end_section(writer, field, kind);
    }
    return VARVE_OK;
}

/* Only the field's own sections are read, so only their pages are checked. */
static varve_status rewrite_column(struct rewrite *rewrite, varve_error *err)
{
    struct rewrite_input *input = rewrite->inputs;
    const struct artifact *artifact = &input->segment->artifact;
    struct column_source source = rewrite_input_column(input, rewrite->only_field);
    TRY(mapping_check(&rewrite->volume->directory,
                      (source.base ? source.base->artifact : artifact)->mapping, err));
    TRY(column_source_verify(&source, err));
    input->ahead = (struct read_ahead){.artifact = artifact, .checked = artifact->whole.size};

    SCOPED(segment_writer) writer;
    segment_writer_start_column(&writer, rewrite->volume);
    TRY(rewrite_field(rewrite, rewrite->only_field, &writer, err));
    return segment_writer_finish(&writer, rewrite->rows, &rewrite->draft, err);
}

static varve_status rewrite_segments(struct rewrite *rewrite, varve_error *err)
{
    TRY(start_reading(rewrite, err));

    SCOPED(segment_writer) writer;
    segment_writer_start(&writer, rewrite->volume);
    writer.output.needs_file = rewrite->needs_file;
    writer.output.most_writes = affordable(rewrite, OUTPUT_CHUNK_BYTES, OUTPUT_MOST_WRITES);
    EACH_FIELD (field, rewrite->inputs[0].segment->schema)
        TRY(rewrite_field(rewrite, field, &writer, err));

    for (struct rewrite_input *input = rewrite->inputs;
         input < rewrite->inputs + rewrite->input_count; input++) {
        TRY(rewrite_reach(rewrite, input, input->segment->artifact.payload, err));
        read_ahead_clear(&input->ahead);
    }
    return segment_writer_finish(&writer, rewrite->rows, &rewrite->draft, err);
}

varve_status rewrite_run(struct rewrite *rewrite, varve_error *err)
{
    TRY(map_rows(rewrite, err));
    if (rewrite->rows == 0)
        return VARVE_OK;
    return (rewrite->only_field ? rewrite_column : rewrite_segments)(rewrite, err);
}

void rewrite_clear(struct rewrite *rewrite)
{
    for (uint32_t i = 0; i < rewrite->input_count; i++) {
        read_ahead_clear(&rewrite->inputs[i].ahead);
        row_map_clear(&rewrite->inputs[i].map);
    }
    file_queue_close(TAKE(rewrite->queue));
    draft_clear(&rewrite->draft);
}
