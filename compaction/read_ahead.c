#include "compaction/read_ahead.h"

#include <errno.h>
#include <fcntl.h>

/* Mapped pages count as the daemon's memory until they are released. */
#define RELEASE_EVERY_BYTES (16 * READ_WINDOW_BYTES)

static struct file_request *request_for(struct read_ahead *ahead, uint64_t offset)
{
    return &ahead->reads[offset / READ_WINDOW_BYTES % ahead->depth];
}

static void request_next(struct read_ahead *ahead)
{
    uint64_t left = artifact_paged_bytes(ahead->artifact) - ahead->requested;
    if (left == 0)
        return;
    struct file_request *request = request_for(ahead, ahead->requested);
    request->offset = ahead->requested;
    request->size = LESSER(left, READ_WINDOW_BYTES);
    ahead->requested += request->size;
    file_submit(ahead->queue, request);
}

varve_status read_ahead_open(struct read_ahead *ahead, const struct directory *directory,
                             const struct artifact *artifact, struct file_queue *queue,
                             unsigned depth, varve_error *err)
{
    *ahead = (struct read_ahead){.artifact = artifact, .fd = -1, .depth = depth};
    if (!queue || artifact->ref.offset != 0 || artifact->ref.size <= READ_WINDOW_BYTES) {
        ahead->checked = artifact_paged_bytes(artifact);
        return artifact_verify(artifact, err);
    }
    TRY(mapping_check(directory, artifact->mapping, err));
    ahead->queue = queue;
    ahead->fd = openat(directory->fd, FILE_NAME(artifact->mapping->file), O_RDONLY | O_CLOEXEC);
    if (ahead->fd < 0)
        return fail_system(err, errno, "%s: cannot open", artifact->mapping->path);
    for (unsigned i = 0; i < depth; i++) {
        ahead->reads[i] = (struct file_request){
            .action = FILE_READ, .fd = ahead->fd, .data = malloc(READ_WINDOW_BYTES)};
        if (!ahead->reads[i].data)
            return fail_memory(err);
        request_next(ahead);
    }
    return VARVE_OK;
}

void read_ahead_clear(struct read_ahead *ahead)
{
    if (!ahead->queue)
        return;
    for (unsigned i = 0; i < ahead->depth; i++) {
        file_wait(ahead->queue, &ahead->reads[i]);
        free(ahead->reads[i].data);
    }
    close_descriptor(&ahead->fd);
    mapping_release_pages(ahead->artifact->mapping);
    ahead->queue = NULL;
}

varve_status read_ahead_step(struct read_ahead *ahead, varve_error *err)
{
    const struct artifact *artifact = ahead->artifact;
    struct file_request *request = request_for(ahead, ahead->checked);
    int result = file_wait(ahead->queue, request);
    if (result == -ENODATA)
        return fail_damaged(err, artifact, "it has been cut short");
    if (result < 0)
        return fail_system(err, -result, "%s: cannot read", artifact->mapping->path);
    TRY(artifact_check_pages(artifact, ahead->checked, bytes_at(request->data, request->size),
                             err));
    ahead->checked += request->size;
    request_next(ahead);
    if (ahead->checked % RELEASE_EVERY_BYTES == 0)
        mapping_release_pages(artifact->mapping);
    return VARVE_OK;
}
