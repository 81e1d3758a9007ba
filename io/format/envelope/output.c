#include "io/format/envelope/output.h"

#include "io/base/hash.h"

/* Dirty pages go to the disk in steps of this size. That keeps the last sync short, and keeps a
 * commit's sync from queueing behind a whole merge. */
#define WRITEBACK_BYTES (2 * MIB)

void draft_clear(struct draft *draft)
{
    if (draft->owner &&
        volume_unlink(draft->owner, FILE_NAME(artifact_file(&draft->ref)), NULL) != VARVE_OK)
        draft->owner->has_strays = true;
    draft_keep(draft);
    buffer_clear(&draft->bytes);
    *draft = (struct draft){0};
}

static void append_header(struct buffer *out, const struct index_id *index, enum artifact_kind kind)
{
    struct artifact_header header = {ARTIFACT_MAGIC, FORMAT_VERSION, kind, *index};
    BUFFER_PUSH(out, header);
}

static void add_checksums(struct buffer *checksums, struct bytes pages)
{
    for (size_t at = 0; at < pages.size; at += ARTIFACT_PAGE_BYTES) {
        struct bytes page = bytes_at(pages.data + at, LESSER(pages.size - at, ARTIFACT_PAGE_BYTES));
        buffer_u64(checksums, hash_bytes(page, BUFFER_COUNT(checksums, uint64_t)));
    }
}

/* Ends an artifact whose bytes from `start` of `out` on have no checksum yet. */
static struct artifact_ref append_trailer(struct buffer *out, size_t start,
                                          struct buffer *checksums, uint64_t paged_bytes)
{
    add_checksums(checksums, bytes_from(buffer_contents(out), start));
    struct artifact_trailer trailer = {.payload_bytes =
                                           paged_bytes - sizeof(struct artifact_header)};
    trailer.checksum = hash_bytes(buffer_contents(checksums), trailer.payload_bytes);
    buffer_concat(out, checksums);
    BUFFER_PUSH(out, trailer);
    return (struct artifact_ref){.size = paged_bytes + checksums->size + sizeof trailer,
                                 .checksum = trailer.checksum};
}

struct artifact_ref artifact_wrap(struct buffer *out, const struct index_id *index,
                                  enum artifact_kind kind, const struct buffer *payload)
{
    size_t start = out->size;
    append_header(out, index, kind);
    buffer_concat(out, payload);
    SCOPED(buffer) checksums = {0};
    return append_trailer(out, start, &checksums, out->size - start);
}

static varve_status check(const struct artifact_output *output, int result, const char *verb,
                          varve_error *err)
{
    if (result >= 0)
        return VARVE_OK;
    return volume_check(output->volume, result, verb, FILE_NAME(artifact_file(&output->draft.ref)),
                        err);
}

static varve_status open_file(struct artifact_output *output, varve_error *err)
{
    if (output->queue)
        return VARVE_OK;
    TRY(file_queue_open(output->volume->ops, &output->queue, err));
    output->volume->draft_files++;
    output->draft.owner = output->volume;
    output->draft.ref.file = volume_take_number(output->volume);
    varve_status status =
        volume_create(output->volume, FILE_NAME(artifact_file(&output->draft.ref)),
                      ACCESS_READERS_READ, &output->fd, err);
    /* If it failed because the name is taken, that file is not this draft's to remove. */
    if (status != VARVE_OK)
        draft_keep(&output->draft);
    return status;
}

/* Everything before `written` has reached the page cache. */
static void start_writeback(struct artifact_output *output, uint64_t written)
{
    struct file_request *request = &output->writeback;
    uint64_t start = request->offset + request->size;
    if (written < start + WRITEBACK_BYTES)
        return;
    /* Its result does not matter: the sync at the end reports any failure. */
    file_wait(output->queue, request);
    *request = (struct file_request){
        .action = FILE_WRITEBACK, .fd = output->fd, .offset = start, .size = written - start};
    file_submit(output->queue, request);
}

static varve_status write_chunk(struct artifact_output *output, struct bytes chunk,
                                varve_error *err)
{
    struct file_request *request = &output->writes[output->write_count++ % output->most_writes];
    TRY(check(output, file_wait(output->queue, request), "write", err));
    start_writeback(output, request->offset + request->size);
    uint8_t *data = request->data ? request->data : malloc(output->sink.drain_at);
    if (!data)
        return fail_memory(err);
    memcpy(data, chunk.data, chunk.size);
    *request = file_write_request(output->fd, bytes_at(data, chunk.size), output->sink.drained);
    file_submit(output->queue, request);
    output->sink.drained += chunk.size;
    return VARVE_OK;
}

/* Writes out the first `size` bytes of the sink's buffer. */
static varve_status write_buffered(struct artifact_output *output, size_t size, varve_error *err)
{
    struct buffer *buffer = &output->sink.buffer;
    TRY(open_file(output, err));
    size_t chunk_bytes = output->sink.drain_at;
    for (size_t at = 0; at < size; at += chunk_bytes)
        TRY(write_chunk(output,
                        bytes_at(buffer_contents(buffer).data + at, LESSER(size - at, chunk_bytes)),
                        err));
    buffer_remove(buffer, 0, size);
    return VARVE_OK;
}

static varve_status drain(struct sink *sink, varve_error *err)
{
    struct artifact_output *output = (struct artifact_output *)sink;
    size_t size = sink->buffer.size - sink->buffer.size % sink->drain_at;
    add_checksums(&output->checksums, bytes_at(sink->buffer.data, size));
    return write_buffered(output, size, err);
}

void artifact_output_start(struct artifact_output *output, struct volume *volume,
                           enum artifact_kind kind)
{
    *output = (struct artifact_output){
        .sink = {.drain = drain, .drain_at = OUTPUT_CHUNK_BYTES},
        .volume = volume,
        .most_writes = OUTPUT_MOST_WRITES,
        .fd = -1,
    };
    append_header(&output->sink.buffer, &volume->directory.id, kind);
}

static varve_status finish_file(struct artifact_output *output, varve_error *err)
{
    TRY(write_buffered(output, output->sink.buffer.size, err));
    for (size_t i = 0; i < OUTPUT_MOST_WRITES; i++)
        TRY(check(output, file_wait(output->queue, &output->writes[i]), "write", err));
    TRY(check(output, file_sync(output->queue, output->fd), "sync", err));
    return volume_sync(output->volume, err);
}

varve_status artifact_output_finish(struct artifact_output *output, struct draft *draft,
                                    varve_error *err)
{
    struct sink *sink = &output->sink;
    TRY(sink_settle(sink, err));
    struct artifact_ref ref = append_trailer(&sink->buffer, 0, &output->checksums, sink_size(sink));
    TRY(buffer_check(&sink->buffer, err));
    output->draft.ref.size = ref.size;
    output->draft.ref.checksum = ref.checksum;
    if (output->queue || output->needs_file) {
        TRY(finish_file(output, err));
    } else {
        output->draft.bytes = sink->buffer;
        sink->buffer = (struct buffer){0};
    }
    *draft = output->draft;
    output->draft = (struct draft){0};
    return VARVE_OK;
}

void artifact_output_clear(struct artifact_output *output)
{
    if (output->queue) {
        for (size_t i = 0; i < OUTPUT_MOST_WRITES; i++) {
            file_wait(output->queue, &output->writes[i]);
            free(output->writes[i].data);
        }
        file_wait(output->queue, &output->writeback);
        file_queue_close(TAKE(output->queue));
        close_descriptor(&output->fd);
    }
    draft_clear(&output->draft);
    buffer_clear(&output->checksums);
    sink_clear(&output->sink);
}

varve_status draft_from_payload(struct volume *volume, enum artifact_kind kind,
                                const struct buffer *payload, struct draft *draft, varve_error *err)
{
    SCOPED(artifact_output) output = {0};
    artifact_output_start(&output, volume, kind);
    TRY(sink_write_buffer(&output.sink, payload, err));
    return artifact_output_finish(&output, draft, err);
}
