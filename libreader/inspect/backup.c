#include "libreader/inspect/backup.h"

#include <errno.h>
#include <libgen.h>

#include "io/file/hidden.h"
#include "io/format/journal/record.h"
#include "ipc/pins/pins.h"
#include "libreader/inspect/verify.h"
#include "libreader/view/head.h"

/* Small enough that the write finds it in the processor's cache, where the checksum left it. */
#define PIECE_BYTES (16 * ARTIFACT_PAGE_BYTES)

struct backup {
    const struct view *view;
    const struct pass_progress *progress;
    struct volume *volume;
    struct file_queue *queue;
    uint64_t done_bytes;
    uint64_t total_bytes;
};

/* One file of the copy. */
struct copy {
    struct file_name name;
    int fd;
    uint64_t size;
};

static void copy_clear(struct copy *copy)
{
    close_descriptor(&copy->fd);
}

static varve_status append(struct backup *backup, struct copy *copy, struct bytes bytes,
                           varve_error *err)
{
    struct file_request request = file_write_request(copy->fd, bytes, copy->size);
    TRY(volume_check(backup->volume, file_perform(backup->queue, request), "write", copy->name.text,
                     err));
    /* A heap of dirty pages would hold up the syncs of commits on the same disk. */
    request.action = FILE_WRITEBACK;
    file_perform(backup->queue, request);
    copy->size += bytes.size;
    backup->done_bytes += bytes.size;
    return progress_report(backup->progress, LESSER(backup->done_bytes, backup->total_bytes),
                           backup->total_bytes, err);
}

static varve_status copy_artifact(struct backup *backup, struct copy *copy,
                                  const struct artifact *artifact, varve_error *err)
{
    uint64_t paged = artifact_paged_bytes(artifact);
    for (uint64_t at = 0; at < paged; at += PIECE_BYTES) {
        struct bytes piece = bytes_at(artifact->whole.data + at, LESSER(paged - at, PIECE_BYTES));
        TRY(artifact_check_pages(artifact, at, piece, err));
        TRY(append(backup, copy, piece, err));
    }
    mapping_release_pages(artifact->mapping);
    return append(backup, copy, bytes_from(artifact->whole, paged), err);
}

struct journal_check {
    uint64_t number;
    varve_error damage;
};

/* A record's checksum does not vouch for an artifact that was damaged before it moved there. */
static void check_artifact(const struct artifact *artifact, void *context)
{
    struct journal_check *check = context;
    if (artifact->ref.file == check->number && check->damage.status == VARVE_OK)
        artifact_verify(artifact, &check->damage);
}

/* Only as far as the generation reaches: what follows is later commits. */
static varve_status copy_journal(struct backup *backup, struct copy *copy,
                                 const struct file_need *need, varve_error *err)
{
    const struct mapping *journal = need->artifact->mapping;
    struct journal_check check = {.number = need->number};
    struct record_header last = {0};
    TRY(journal_follow_to(journal, need->end, &last, err));
    view_each_artifact(backup->view, check_artifact, &check);
    TRY(error_copy(err, &check.damage));
    TRY(append(backup, copy, bytes_at(journal->bytes.data, last.offset + last.size), err));
    SCOPED(buffer) seal = {0};
    TRY(seal_encode(&last, &seal, err));
    return append(backup, copy, buffer_contents(&seal), err);
}

static varve_status copy_file(struct backup *backup, struct file_id file, varve_error *err)
{
    const struct volume *volume = backup->volume;
    struct file_need need = view_need_of(backup->view, file.number);
    SCOPED(copy) copy = {file_name_of(file), -1, 0};
    TRY(volume_create(volume, copy.name.text, ACCESS_READERS_READ, &copy.fd, err));
    TRY(volume_check(volume, volume->ops->allocate(volume->ops, copy.fd, need.end), "allocate",
                     copy.name.text, err));
    TRY(file.kind == FILE_JOURNAL ? copy_journal(backup, &copy, &need, err)
                                  : copy_artifact(backup, &copy, need.artifact, err));
    return volume_check(volume, file_sync(backup->queue, copy.fd), "sync", copy.name.text, err);
}

/* With no stamp, nobody trusts it. It still says how far the journals must reach, so a copy that
 * loses its newest is not taken for an older generation. */
static varve_status write_ring(struct backup *backup, varve_error *err)
{
    AUTO_FREE struct ring_file *ring = calloc(1, sizeof *ring);
    if (!ring)
        return fail_memory(err);
    struct announcement head = announcement_of(backup->view);
    memcpy(ring->magic, RING_MAGIC, sizeof ring->magic);
    ring->version = FORMAT_VERSION;
    ring->index = artifact_index(&backup->view->manifest);
    ring->head = ring_head_word(head.generation);
    struct ring_entry *entry = &ring->entries[head.generation % RING_ENTRIES];
    memcpy((void *)entry->words, &head, sizeof head);
    entry->checksum = ring_entry_checksum(&ring->index, &head);

    const struct volume *volume = backup->volume;
    AUTO_CLOSE int fd = -1;
    TRY(volume_create(volume, RING_FILE, ACCESS_READERS_READ, &fd, err));
    int result =
        file_perform(backup->queue, file_write_request(fd, bytes_at(ring, sizeof *ring), 0));
    TRY(volume_check(volume, result, "write", RING_FILE, err));
    return volume_check(volume, file_sync(backup->queue, fd), "sync", RING_FILE, err);
}

/* They let a reader of the copy pin, and sleep until a daemon comes. */
static varve_status make_shared_files(struct backup *backup, varve_error *err)
{
    AUTO_CLOSE int pins = -1;
    TRY(volume_ensure(backup->volume, PINS_FILE, ACCESS_GROUP_WRITES, PINS_FILE_BYTES, &pins, err));
    return write_ring(backup, err);
}

static varve_status copy_files(struct backup *backup, varve_error *err)
{
    SCOPED(buffer) list = {0};
    view_add_files(backup->view, &list);
    TRY(buffer_check(&list, err));
    const struct file_id *files = BUFFER_ITEMS(&list, struct file_id);
    for (size_t i = 0; i < BUFFER_COUNT(&list, struct file_id); i++)
        backup->total_bytes += view_need_of(backup->view, files[i].number).end;
    for (size_t i = 0; i < BUFFER_COUNT(&list, struct file_id); i++)
        TRY(copy_file(backup, files[i], err));
    TRY(make_shared_files(backup, err));
    return volume_sync(backup->volume, err);
}

/* The copy is open to those who may read the source. In a service's root it is a restored index,
 * which is the service's. */
static varve_status choose_owner(const struct directory *source, const struct directory *root,
                                 struct stat *like, varve_error *err)
{
    bool is_restored = directory_has(root, MANAGED_FILE);
    const struct directory *model = is_restored ? root : source;
    if (fstat(model->fd, like) < 0)
        return fail_system(err, errno, "%s: cannot open", model->path);
    if (is_restored)
        like->st_mode &= ~(mode_t)S_IRWXO;
    return VARVE_OK;
}

static varve_status open_parent(struct directory *root, const char *path, varve_error *err)
{
    varve_status status = directory_open(root, AT_FDCWD, path, path, err);
    if (status == VARVE_NOT_FOUND)
        return fail(err, status, "%s: no such directory; make it first", path);
    TRY(status);
    if (directory_check_is_index(root, NULL) == VARVE_OK)
        return fail(err, VARVE_INVALID,
                    "%s: a backup cannot lie within the index itself, or another", path);
    return VARVE_OK;
}

static void volume_clear(struct volume *volume)
{
    directory_clear(&volume->directory);
}

varve_status backup_view(const struct directory *source, const struct view *view,
                         const char *destination, const struct file_ops *ops,
                         const struct pass_progress *progress, varve_error *err)
{
    AUTO_FREE char *for_parent = strdup(destination);
    AUTO_FREE char *for_name = strdup(destination);
    if (!for_parent || !for_name)
        return fail_memory(err);
    const char *name = basename(for_name);
    if (name[0] == '.' || name[0] == '/')
        return fail(err, VARVE_INVALID,
                    "%s: name the directory that the copy is to become, with no leading dot",
                    QUOTED(bytes_of(destination)));
    SCOPED(volume) root = {.directory = DIRECTORY_CLOSED, .ops = ops};
    struct stat like;
    TRY(open_parent(&root.directory, dirname(for_parent), err));
    TRY(choose_owner(source, &root.directory, &like, err));
    root_sweep(&root);

    AUTO(file_queue) *queue = NULL;
    TRY(file_queue_open(ops, &queue, err));
    SCOPED(hidden) hidden;
    TRY(hidden_start(&hidden, &root, err));
    TRY(hidden_make(&hidden, name, &like, err));
    TRY(copy_files(
        &(struct backup){
            .view = view, .progress = progress, .volume = &hidden.volume, .queue = queue},
        err));
    return hidden_reveal(&hidden, name, err);
}
