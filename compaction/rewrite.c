#include "compaction/rewrite.h"

#include "io/format/keys/writer.h"

static section_rewriter *const section_rewriters[REPRESENTATION_COUNT] = {
    [REPRESENTATION_KEYS] = keys_rewrite,
    [REPRESENTATION_STORE] = store_rewrite,
    [REPRESENTATION_TEXT] = text_rewrite,
    [REPRESENTATION_COLUMN] = column_rewrite,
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
    while (!read_ahead_covers(&input->ahead, end)) {
        uint64_t before = input->ahead.checked;
        TRY(read_ahead_step(&input->ahead, err));
        TRY(report(rewrite, input->ahead.checked - before, err));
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
        TRY(report(rewrite, input->ahead.checked, err));
    }
    return VARVE_OK;
}

static varve_status rewrite_field(struct rewrite *rewrite, const struct field *field,
                                  struct segment_writer *writer, varve_error *err)
{
    for (enum representation kind = 0; kind < REPRESENTATION_COUNT; kind++) {
        const struct section *sections[MOST_REWRITE_INPUTS];
        bool is_there = false;
        for (uint32_t i = 0; i < rewrite->input_count; i++) {
            sections[i] = segment_section(rewrite->inputs[i].segment, field, kind);
            is_there |= sections[i] != NULL;
        }
        if (is_there)
            TRY(section_rewriters[kind](rewrite, field, sections, &writer->output.sink, err));
        segment_writer_end_section(writer, field, kind);
    }
    return VARVE_OK;
}

varve_status rewrite_run(struct rewrite *rewrite, varve_error *err)
{
    TRY(map_rows(rewrite, err));
    if (rewrite->rows == 0)
        return VARVE_OK;
    TRY(start_reading(rewrite, err));
    SCOPED(segment_writer) writer;
    segment_writer_start(&writer, rewrite->volume);
    writer.output.needs_file = rewrite->needs_file;
    writer.output.most_writes = affordable(rewrite, OUTPUT_CHUNK_BYTES, OUTPUT_MOST_WRITES);
    const struct schema *schema = rewrite->inputs[0].segment->schema;
    for (uint32_t number = 0; number < schema->field_count; number++)
        TRY(rewrite_field(rewrite, &schema->fields[number], &writer, err));
    for (struct rewrite_input *input = rewrite->inputs;
         input < rewrite->inputs + rewrite->input_count; input++) {
        TRY(rewrite_reach(rewrite, input, input->segment->artifact.payload, err));
        read_ahead_clear(&input->ahead);
    }
    return segment_writer_finish(&writer, rewrite->rows, &rewrite->draft, err);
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

void rewrite_carry_over(const struct rewrite_input *input, const uint64_t *live_now,
                        struct buffer *dead_rows)
{
    uint32_t rows = input->segment->rows;
    for (uint32_t index = 0; live_now && index < bitmap_words(rows); index++) {
        uint64_t dead = ~live_now[index] & (input->map.kept ? input->map.kept[index] : UINT64_MAX);
        while (dead != 0) {
            uint32_t row = index * 64 + take_lowest_bit(&dead);
            if (row < rows)
                buffer_u32(dead_rows, row_map_place(&input->map, row));
        }
    }
}
