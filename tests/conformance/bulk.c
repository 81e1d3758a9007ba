#include "tests/conformance/bulk.h"

#include <fcntl.h>

#include "io/format/segment/build.h"

void bulk_open(struct fixture *fixture)
{
    SCOPED(buffer) text = {0};
    buffer_text(&text, "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
                       "\"body\":{\"type\":\"text\",\"multi\":true},"
                       "\"parts\":{\"type\":\"text\",\"chunked\":true,\"stored\":false},"
                       "\"vector\":{\"type\":\"dense\",\"dim\":80,\"method\":\"flat\"},"
                       "\"tag\":{\"type\":\"keyword\"},\"number\":{\"type\":\"u64\"}");
    for (int i = 0; i < BULK_RARE_FIELDS; i++)
        buffer_printf(&text, ",\"rare%d\":{\"type\":\"text\",\"chunked\":true}", i);
    buffer_append(&text, "}}", sizeof "}}");
    fixture_open_schema(fixture, (const char *)text.data);
}

void usual_members(uint32_t row, struct buffer *json)
{
    buffer_printf(json,
                  ",\"body\":\"every w%u\",\"parts\":[\"every\",\"w%u every\"],\"tag\":\"t%u\","
                  "\"number\":%u",
                  random_below(1000), row % 1000, row, (unsigned)random_bits(32));
}

static void add_document(struct batch *batch, struct document_encoder *encoder,
                         const struct fixture *fixture, const struct buffer *json)
{
    struct encoded_document document;
    EXPECT_OK(document_encode(encoder, parsed(buffer_contents(json)), &document, &error));
    uint64_t hash = key_hash(&fixture->volume.directory.id, document.entry.key);
    EXPECT_OK(batch_add(batch, &document, hash, &error));
}

void bulk_build(struct specimen *specimen, struct fixture *fixture, uint32_t rows,
                member_writer *write)
{
    AUTO(batch) *batch = NULL;
    SCOPED(document_encoder) encoder;
    EXPECT_OK(document_encoder_open(&encoder, fixture->schema, &error));
    EXPECT_OK(batch_new(fixture->schema, &batch, &error));
    unsigned key_prefix = (unsigned)random_bits(32);
    SCOPED(buffer) json = {0};
    for (uint32_t row = 0; row < rows; row++) {
        buffer_reset(&json);
        buffer_printf(&json, "{\"id\":\"%x-%u\"", key_prefix, row);
        write(row, &json);
        buffer_u8(&json, '}');
        add_document(batch, &encoder, fixture, &json);
    }
    batch_close(batch);
    SCOPED(segment_writer) writer;
    segment_writer_start(&writer, &fixture->volume);
    EXPECT_OK(segment_build(batch, NULL, &writer, &specimen->draft, &error));
    specimen_open(specimen, fixture);
}

void bulk_kill(struct specimen *specimen, uint32_t first, uint32_t end, uint32_t step)
{
    if (!specimen->live) {
        specimen->live = malloc(bitmap_words(specimen->segment->rows) * sizeof *specimen->live);
        EXPECT(specimen->live, "out of memory");
        bitmap_fill(specimen->live, specimen->segment->rows);
    }
    for (uint32_t row = first; row < end; row += step)
        bitmap_unset(specimen->live, row);
}

void bulk_overwrite(const struct fixture *fixture, const struct specimen *specimen, uint64_t offset,
                    struct bytes bytes)
{
    struct file_name name = file_name_of(artifact_file(&specimen->draft.ref));
    AUTO_CLOSE int fd = openat(fixture->volume.directory.fd, name.text, O_WRONLY | O_CLOEXEC);
    ck_assert_int_eq(pwrite(fd, bytes.data, bytes.size, (off_t)offset), bytes.size);
}

varve_status bulk_compact(struct fixture *fixture, struct specimen *const *inputs,
                          struct rewrite options, struct specimen *output)
{
    SCOPED(rewrite) rewrite = options;
    rewrite.volume = &fixture->volume;
    rewrite.drops_dead_rows = true;
    rewrite.budget_bytes = options.budget_bytes > 0 ? options.budget_bytes : AMPLE_BUDGET_BYTES;
    for (struct specimen *const *input = inputs; *input; input++)
        rewrite.inputs[rewrite.input_count++] =
            (struct rewrite_input){.segment = (*input)->segment, .live = (*input)->live};
    TRY(rewrite_run(&rewrite, &error));
    output->draft = rewrite.draft;
    rewrite.draft = (struct draft){0};
    specimen_open(output, fixture);
    return VARVE_OK;
}
