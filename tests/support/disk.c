#include "tests/support/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "io/base/hash.h"
#include "tests/support/fixture.h"

#define SECTOR_BYTES 512

struct entry {
    char name[64];
    struct node *node;
};

struct node {
    ino_t inode;
    bool is_directory;
    /* Held open, so that the inode's number is not reused and its bytes can still be read. */
    int fd;
    /* A file's bytes, or a directory's struct entry. */
    struct buffer durable;
    /* A file's bytes when a sync was last tried. Sectors that differ from these are dirty. */
    struct buffer clean;
};

static struct disk *disk_of(const struct file_ops *ops)
{
    return (struct disk *)ops;
}

static struct node *node_of(struct disk *disk, int fd)
{
    struct stat info;
    REQUIRE(fstat(fd, &info) == 0, "fstat failed");
    for (size_t i = 0; i < BUFFER_COUNT(&disk->nodes, struct node *); i++)
        if (BUFFER_ITEMS(&disk->nodes, struct node *)[i]->inode == info.st_ino)
            return BUFFER_ITEMS(&disk->nodes, struct node *)[i];
    /* Opened afresh, since a duplicate would keep the file's lock. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct node *node = calloc(1, sizeof *node);
    *node = (struct node){
        .inode = info.st_ino, .is_directory = S_ISDIR(info.st_mode), .fd = open(path, O_RDONLY)};
    BUFFER_PUSH(&disk->nodes, node);
    return node;
}

static int64_t size_of(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 ? info.st_size : 0;
}

static void extend(struct buffer *buffer, size_t size)
{
    if (size > buffer->size)
        buffer_zeros(buffer, size - buffer->size);
}

/* `bytes` must be empty. */
static void read_cached(const struct node *node, struct buffer *bytes)
{
    size_t size = (size_t)size_of(node->fd);
    REQUIRE(size == 0 || buffer_reserve(bytes, size), "out of memory");
    bytes->size = size;
    REQUIRE(pread(node->fd, bytes->data, bytes->size, 0) == (ssize_t)bytes->size, "a read failed");
}

static bool survives(enum survival survival, uint64_t *random)
{
    return survival == KEEP_SOME ? random_below(random, 2) : survival == KEEP_ALL;
}

static void copy_dirty_sectors(struct node *node, const struct buffer *cached, struct buffer *to,
                               enum survival survival, uint64_t *random)
{
    extend(&node->clean, cached->size);
    if (survives(survival, random))
        extend(to, cached->size);
    for (size_t at = 0; at < cached->size; at += SECTOR_BYTES) {
        size_t size = LESSER(cached->size - at, SECTOR_BYTES);
        if (memcmp(cached->data + at, node->clean.data + at, size) != 0 &&
            survives(survival, random)) {
            extend(to, at + size);
            memcpy(to->data + at, cached->data + at, size);
        }
    }
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static void list_cached(struct disk *disk, const struct node *directory, struct buffer *entries)
{
    SCOPED(buffer) names = {0};
    MUST(directory_names(directory->fd, "", &names, &last_error));
    EACH_NAME (name, &names) {
        AUTO_CLOSE int fd = openat(directory->fd, name, O_RDONLY);
        struct entry entry = {.node = node_of(disk, fd)};
        snprintf(entry.name, sizeof entry.name, "%s", name);
        BUFFER_PUSH(entries, entry);
    }
    /* The order of a listing differs from one filesystem to the next. */
    buffer_sort(entries, sizeof(struct entry), compare_entries);
}

/* Returns 0, or the failure that this step is to have. */
static int step(struct disk *disk)
{
    if (disk->before_step)
        disk->before_step(disk->context);
    return ++disk->steps == disk->failing_step || disk->is_dead ? -EIO : 0;
}

static int end_sync(struct disk *disk)
{
    disk->is_dead |= disk->dies_after_sync;
    disk->dies_after_sync = false;
    return disk->is_dead ? -EIO : 0;
}

static int take_space(struct disk *disk, int fd, uint64_t size)
{
    int64_t growth = GREATER((int64_t)size - size_of(fd), 0);
    if (growth > disk->free_bytes)
        return -ENOSPC;
    disk->free_bytes -= growth;
    return 0;
}

static int disk_create(const struct file_ops *ops, int directory, const char *name, mode_t mode)
{
    int failure = step(disk_of(ops));
    return failure ? failure : posix_file_ops.create(ops, directory, name, mode);
}

static int disk_allocate(const struct file_ops *ops, int fd, uint64_t size)
{
    int failure = step(disk_of(ops));
    failure = failure ? failure : take_space(disk_of(ops), fd, size);
    return failure ? failure : posix_file_ops.allocate(ops, fd, size);
}

static int disk_rename(const struct file_ops *ops, int directory, const char *from, const char *to)
{
    int failure = step(disk_of(ops));
    return failure ? failure : posix_file_ops.rename(ops, directory, from, to);
}

static int disk_unlink(const struct file_ops *ops, int directory, const char *name, int flags)
{
    int failure = step(disk_of(ops));
    if (failure)
        return failure;
    AUTO_CLOSE int fd = openat(directory, name, O_RDONLY);
    disk_of(ops)->free_bytes += size_of(fd);
    return posix_file_ops.unlink(ops, directory, name, flags);
}

static int disk_make_directory(const struct file_ops *ops, int directory, const char *name)
{
    int failure = step(disk_of(ops));
    return failure ? failure : posix_file_ops.make_directory(ops, directory, name);
}

static int disk_sync_directory(const struct file_ops *ops, int directory)
{
    int failure = step(disk_of(ops));
    if (failure)
        return failure;
    struct node *node = node_of(disk_of(ops), directory);
    buffer_reset(&node->durable);
    list_cached(disk_of(ops), node, &node->durable);
    return end_sync(disk_of(ops));
}

static int sync_file(struct disk *disk, int fd)
{
    int failure = step(disk);
    /* A killed process never got as far as the sync, so its pages stay dirty. */
    if (disk->is_dead)
        return failure;
    struct node *node = node_of(disk, fd);
    struct buffer cached = {0};
    read_cached(node, &cached);
    copy_dirty_sectors(node, &cached, &node->durable, failure ? LOSE_ALL : KEEP_ALL, NULL);
    buffer_clear(&node->clean);
    node->clean = cached;
    return failure ? failure : end_sync(disk);
}

static void perform(struct disk *disk, struct file_request *request)
{
    if (request->action == FILE_SYNC)
        request->result = sync_file(disk, request->fd);
    if (request->action == FILE_WRITE) {
        request->result = step(disk);
        disk->trace =
            hash_bytes(bytes_at(request->data, request->size), disk->trace + request->offset);
        if (request->result == 0)
            request->result = take_space(disk, request->fd, request->offset + request->size);
    }
    if (request->action == FILE_READ || (request->action == FILE_WRITE && request->result == 0))
        posix_perform(request);
}

static void disk_submit(struct file_queue *queue, struct file_request *request)
{
    struct disk *disk = disk_of(queue->ops);
    request->pending = disk->random && !request->awaited && random_below(disk->random, 2);
    if (!request->pending)
        perform(disk, request);
}

static int disk_wait(struct file_queue *queue, struct file_request *request)
{
    if (request->pending)
        perform(disk_of(queue->ops), request);
    request->pending = false;
    return request->result;
}

void disk_start(struct disk *disk)
{
    *disk = (struct disk){.ops = posix_file_ops, .free_bytes = INT64_MAX / 2};
    disk->ops.name = "simulated";
    disk->ops.create = disk_create;
    disk->ops.allocate = disk_allocate;
    disk->ops.rename = disk_rename;
    disk->ops.unlink = disk_unlink;
    disk->ops.make_directory = disk_make_directory;
    disk->ops.sync_directory = disk_sync_directory;
    disk->ops.submit = disk_submit;
    disk->ops.wait = disk_wait;
}

void disk_adopt(struct disk *disk, int directory)
{
    struct node *node = node_of(disk, directory);
    list_cached(disk, node, &node->durable);
    for (size_t i = 0; i < BUFFER_COUNT(&node->durable, struct entry); i++) {
        struct node *child = BUFFER_ITEMS(&node->durable, struct entry)[i].node;
        if (child->is_directory) {
            disk_adopt(disk, child->fd);
            continue;
        }
        read_cached(child, &child->durable);
        buffer_concat(&child->clean, &child->durable);
    }
}

void disk_clear(struct disk *disk)
{
    for (size_t i = 0; i < BUFFER_COUNT(&disk->nodes, struct node *); i++) {
        struct node *node = BUFFER_ITEMS(&disk->nodes, struct node *)[i];
        close(node->fd);
        buffer_clear(&node->durable);
        buffer_clear(&node->clean);
        free(node);
    }
    buffer_clear(&disk->nodes);
}

static bool has_entry(const struct buffer *entries, const struct entry *wanted)
{
    for (size_t i = 0; i < BUFFER_COUNT(entries, struct entry); i++) {
        const struct entry *entry = &BUFFER_ITEMS(entries, struct entry)[i];
        if (entry->node == wanted->node && strcmp(entry->name, wanted->name) == 0)
            return true;
    }
    return false;
}

static void write_entry(struct disk *disk, const struct entry *entry, int to,
                        enum survival survival, uint64_t *random)
{
    if (entry->node->is_directory) {
        mkdirat(to, entry->name, 0755);
        AUTO_CLOSE int child = openat(to, entry->name, O_RDONLY | O_DIRECTORY);
        disk_write_image(disk, entry->node->fd, child, survival, random);
        return;
    }
    AUTO_CLOSE int fd = openat(to, entry->name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    /* Nothing in these outlives its process, and copying them would take most of the time. */
    if (strcmp(entry->name, PINS_FILE) == 0 || strcmp(entry->name, RESERVE_FILE) == 0)
        return;
    SCOPED(buffer) cached = {0};
    SCOPED(buffer) image = {0};
    read_cached(entry->node, &cached);
    buffer_concat(&image, &entry->node->durable);
    copy_dirty_sectors(entry->node, &cached, &image, survival, random);
    REQUIRE(write(fd, image.data, image.size) == (ssize_t)image.size, "a write failed");
}

void disk_write_image(struct disk *disk, int from, int to, enum survival survival, uint64_t *random)
{
    const struct node *directory = node_of(disk, from);
    SCOPED(buffer) cached = {0};
    list_cached(disk, directory, &cached);
    for (size_t i = 0; i < BUFFER_COUNT(&directory->durable, struct entry); i++) {
        const struct entry *entry = &BUFFER_ITEMS(&directory->durable, struct entry)[i];
        if (has_entry(&cached, entry) || !survives(survival, random))
            write_entry(disk, entry, to, survival, random);
    }
    for (size_t i = 0; i < BUFFER_COUNT(&cached, struct entry); i++) {
        const struct entry *entry = &BUFFER_ITEMS(&cached, struct entry)[i];
        if (!has_entry(&directory->durable, entry) && survives(survival, random))
            write_entry(disk, entry, to, survival, random);
    }
}
