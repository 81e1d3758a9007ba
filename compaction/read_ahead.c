#include "compaction/read_ahead.h"

#include <errno.h>
#include <fcntl.h>

/* Mapped pages count as the daemon's memory until they are released. */
#define RELEASE_EVERY_BYTES (16 * READ_WINDOW_BYTES)

static uint64_t page_start(uint64_t offset)
{
    return offset - offset % ARTIFACT_PAGE_BYTES;
}

static void request_more(struct read_ahead *ahead)
{
    while (ahead->newest - ahead->oldest < ahead->depth && ahead->requested < ahead->end) {
        struct file_request *request = &ahead->reads[ahead->newest++ % ahead->depth];
        request->offset = ahead->requested;
        request->size = LESSER(ahead->end - ahead->requested, READ_WINDOW_BYTES);
        ahead->requested += request->size;
        file_submit(ahead->queue, request);
    }
}

static void move_to(struct read_ahead *ahead, uint64_t offset)
{
    for (; ahead->oldest != ahead->newest; ahead->oldest++)
        file_wait(ahead->queue, &ahead->reads[ahead->oldest % ahead->depth]);
    ahead->checked = offset;
    ahead->requested = offset;
}

varve_status read_ahead_open(struct read_ahead *ahead, const struct directory *directory,
                             const struct artifact *artifact, struct file_queue *queue,
                             unsigned depth, varve_error *err)
{
    *ahead = (struct read_ahead){.artifact = artifact, .fd = -1};
    if (artifact->ref.offset != 0)
        return VARVE_OK;
    TRY(mapping_check(directory, artifact->mapping, err));
    if (depth == 0 || artifact->ref.size <= READ_WINDOW_BYTES)
        return VARVE_OK;
    ahead->queue = queue;
    ahead->fd = openat(directory->fd, FILE_NAME(artifact->mapping->file), O_RDONLY | O_CLOEXEC);
    if (ahead->fd < 0)
        return fail_system(err, errno, "%s: cannot open", artifact->mapping->path);
    for (; ahead->depth < depth; ahead->depth++) {
        uint8_t *data = malloc(READ_WINDOW_BYTES);
        if (!data)
            return fail_memory(err);
        ahead->reads[ahead->depth] =
            (struct file_request){.action = FILE_READ, .fd = ahead->fd, .data = data};
    }
    return VARVE_OK;
}

void read_ahead_clear(struct read_ahead *ahead)
{
    if (!ahead->queue)
        return;
    move_to(ahead, 0);
    for (unsigned i = 0; i < ahead->depth; i++)
        free(ahead->reads[i].data);
    close_descriptor(&ahead->fd);
    mapping_release_pages(ahead->artifact->mapping);
    *ahead = (struct read_ahead){0};
}

void read_ahead_enter(struct read_ahead *ahead, struct bytes part)
{
    uint64_t start = read_ahead_offset(ahead, part.data);
    /* Neighbouring parts share a page, and a small segment has many parts in one. */
    bool follows = start >= ahead->part_end && start <= ahead->checked;
    if (!follows)
        move_to(ahead, page_start(start));
    ahead->part_end = start + part.size;
    ahead->skipped = 0;
    ahead->end = LESSER(round_up(start + part.size, ARTIFACT_PAGE_BYTES),
                        artifact_paged_bytes(ahead->artifact));
    request_more(ahead);
}

static varve_status take_window(struct read_ahead *ahead, struct bytes *window, varve_error *err)
{
    const struct artifact *artifact = ahead->artifact;
    if (!ahead->queue) {
        *window = bytes_at(artifact->whole.data + ahead->checked,
                           LESSER(ahead->end - ahead->checked, READ_WINDOW_BYTES));
        return VARVE_OK;
    }
    struct file_request *request = &ahead->reads[ahead->oldest++ % ahead->depth];
    int result = file_wait(ahead->queue, request);
    if (result == -ENODATA)
        return fail_damaged(err, artifact, "it has been cut short");
    if (result < 0)
        return fail_system(err, -result, "%s: cannot read", artifact->mapping->path);
    *window = bytes_at(request->data, request->size);
    return VARVE_OK;
}

varve_status read_ahead_step(struct read_ahead *ahead, varve_error *err)
{
    if (page_start(ahead->skipped) > ahead->checked) {
        move_to(ahead, page_start(ahead->skipped));
    } else {
        struct bytes window;
        TRY(take_window(ahead, &window, err));
        TRY(artifact_check_pages(ahead->artifact, ahead->checked, window, err));
        ahead->checked += window.size;
        ahead->unreleased_bytes += window.size;
    }
    request_more(ahead);
    if (ahead->unreleased_bytes >= RELEASE_EVERY_BYTES) {
        ahead->unreleased_bytes = 0;
        mapping_release_pages(ahead->artifact->mapping);
    }
    return VARVE_OK;
}
