#include "io/format/segment/writer.h"

#include "io/base/hash.h"

void segment_writer_start(struct segment_writer *writer, struct volume *volume)
{
    *writer = (struct segment_writer){0};
    artifact_output_start(&writer->output, volume, ARTIFACT_SEGMENT);
}

void segment_writer_start_column(struct segment_writer *writer, struct volume *volume)
{
    *writer = (struct segment_writer){0};
    artifact_output_start(&writer->output, volume, ARTIFACT_COLUMN);
}

void segment_writer_begin_section(struct segment_writer *writer, enum representation representation)
{
    struct sink *sink = &writer->output.sink;
    if (!representations[representation]->is_aligned)
        return;
    size_t padding = round_up(sink_size(sink), CACHE_LINE_BYTES) - sink_size(sink);
    buffer_zeros(&sink->buffer, padding);
    writer->section_start += padding;
}

void segment_writer_end_section(struct segment_writer *writer, const struct field *field,
                                enum representation representation)
{
    uint64_t end = sink_size(&writer->output.sink) - sizeof(struct artifact_header);
    struct section_entry entry = {field->number, representation, writer->section_start,
                                  end - writer->section_start};
    if (entry.size > 0)
        BUFFER_PUSH(&writer->entries, entry);
    writer->section_start = end;
}

static int compare_entries(const void *left, const void *right)
{
    const struct section_entry *a = left;
    const struct section_entry *b = right;
    return a->field != b->field ? ORDER(a->field, b->field)
                                : ORDER(a->representation, b->representation);
}

varve_status segment_writer_finish(struct segment_writer *writer, uint32_t rows,
                                   struct draft *draft, varve_error *err)
{
    struct buffer *directory = &writer->entries;
    uint32_t section_count = (uint32_t)BUFFER_COUNT(directory, struct section_entry);
    buffer_sort(directory, sizeof(struct section_entry), compare_entries);
    buffer_u32(directory, rows);
    buffer_u32(directory, section_count);
    buffer_u64(directory, hash_bytes(buffer_contents(directory), 0));
    TRY(sink_write_buffer(&writer->output.sink, directory, err));
    return artifact_output_finish(&writer->output, draft, err);
}

void segment_writer_clear(struct segment_writer *writer)
{
    artifact_output_clear(&writer->output);
    buffer_clear(&writer->entries);
}

varve_status segment_open_draft(const struct directory *directory, const struct draft *draft,
                                struct schema *schema, struct segment **segment, varve_error *err)
{
    AUTO(mapping) *mapping = NULL;
    TRY(mapping_open(directory, artifact_file(&draft->ref), &mapping, err));
    SCOPED(artifact) artifact = {0};
    TRY(artifact_open(&artifact, mapping, &draft->ref, &directory->id, ARTIFACT_SEGMENT, err));
    return segment_open(&artifact, schema, segment, err);
}
