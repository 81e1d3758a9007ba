#include "ipc/ring/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "io/base/clock.h"
#include "io/base/hash.h"
#include "io/file/ops.h"

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
/* With no ring there is nothing to sleep on. */
#define POLL_US (50 * US_PER_MS)

void (*ring_watcher)(struct ring_file *file, bool is_mapped);

uint64_t ring_head_word(uint64_t generation)
{
    return generation | hash_bytes(bytes_at(&generation, sizeof generation), 0)
                            << RING_GENERATION_BITS;
}

uint64_t ring_file_head(const struct ring_file *file)
{
    uint64_t word = atomic_load(&file->head);
    uint64_t generation = word % (UINT64_C(1) << RING_GENERATION_BITS);
    return word == ring_head_word(generation) ? generation : 0;
}

uint64_t ring_entry_checksum(const struct index_id *index, const struct announcement *announcement)
{
    return hash_bytes(bytes_at(announcement, sizeof *announcement),
                      hash_bytes(bytes_at(index, sizeof *index), 0));
}

/* Where /proc is hidden a reboot cannot be noticed, so nothing is trusted and readers go by the
 * journal. */
static varve_status find_stamp(const struct stat *ring, uint64_t *stamp, varve_error *err)
{
    char boot_id[40];
    AUTO_CLOSE int fd = open(BOOT_ID_PATH, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd >= 0 ? file_read_up_to(fd, boot_id, sizeof boot_id, 0) : -errno;
    *stamp = size > 0 ? hash_bytes(bytes_at(boot_id, (size_t)size), ring->st_ino) | 1 : NO_STAMP;
    /* A passing failure must not leave a process distrusting the ring for the rest of its life. */
    bool is_hidden = size == -ENOENT || size == -ENOTDIR || size == -EACCES || size == -EPERM;
    return size >= 0 || is_hidden ? VARVE_OK
                                  : fail_system(err, (int)-size, "%s: cannot read", BOOT_ID_PATH);
}

varve_status ring_map(struct ring *ring, int fd, int protection, const struct directory *directory,
                      varve_error *err)
{
    *ring = (struct ring){0};
    struct stat info;
    if (fstat(fd, &info) < 0)
        return fail_system(err, errno, "%s/%s: cannot open", directory->path, RING_FILE);
    if (!S_ISREG(info.st_mode) || (size_t)info.st_size < sizeof *ring->file)
        return VARVE_OK;
    uint64_t stamp = NO_STAMP;
    TRY(find_stamp(&info, &stamp, err));
    void *file = mmap(NULL, sizeof *ring->file, protection, MAP_SHARED, fd, 0);
    if (file == MAP_FAILED)
        return fail_system(err, errno, "%s/%s: cannot map", directory->path, RING_FILE);
    *ring = (struct ring){.file = file, .stamp = stamp, .inode = info.st_ino};
    if (ring_watcher)
        ring_watcher(file, true);
    return VARVE_OK;
}

varve_status ring_open(struct ring *ring, const struct directory *directory, varve_error *err)
{
    *ring = (struct ring){0};
    AUTO_CLOSE int fd = openat(directory->fd, RING_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && errno != ENOENT)
        return fail_system(err, errno, "%s/%s: cannot open", directory->path, RING_FILE);
    ring->was_absent = fd < 0;
    return fd < 0 ? VARVE_OK : ring_map(ring, fd, PROT_READ, directory, err);
}

varve_status ring_check_moved(struct ring *ring, struct ring_mark mark,
                              const struct directory *directory, bool *has_moved, varve_error *err)
{
    *has_moved = !ring_marks_equal(mark, ring_mark_of(ring));
    if (ring->file)
        return VARVE_OK;
    TRY(ring_open(ring, directory, err));
    *has_moved = ring->file != NULL;
    return VARVE_OK;
}

void ring_clear(struct ring *ring)
{
    if (ring->file && ring_watcher)
        ring_watcher(ring->file, false);
    if (ring->file)
        munmap(TAKE(ring->file), sizeof *ring->file);
}

bool ring_is_trusted(const struct ring *ring)
{
    const struct ring_file *file = ring->file;
    return file && ring->stamp != NO_STAMP && atomic_load(&file->stamp) == ring->stamp &&
           file->version == FORMAT_VERSION &&
           memcmp(file->magic, RING_MAGIC, sizeof file->magic) == 0;
}

bool ring_is_in_place(const struct ring *ring, const struct directory *directory)
{
    struct stat info;
    if (fstatat(directory->fd, RING_FILE, &info, 0) < 0 || info.st_ino != ring->inode ||
        (size_t)info.st_size < sizeof *ring->file)
        return false;
    return ring_claimed_head(ring, &directory->id) > 0 &&
           (ring->stamp == NO_STAMP || ring_is_trusted(ring));
}

bool ring_is_dropped(const struct ring *ring)
{
    return ring_is_trusted(ring) && atomic_load(&ring->file->dropped) == RING_DROPPED;
}

uint64_t ring_claimed_head(const struct ring *ring, const struct index_id *index)
{
    struct announcement head;
    bool claims = ring->file && index_id_equal(&ring->file->index, index) &&
                  ring_read(ring, ring_file_head(ring->file), &head);
    return claims ? head.generation : 0;
}

bool ring_read(const struct ring *ring, uint64_t generation, struct announcement *found)
{
    const struct ring_entry *entry = &ring->file->entries[generation % RING_ENTRIES];
    uint64_t words[ANNOUNCEMENT_WORDS];
    uint64_t sequence = atomic_load(&entry->sequence);
    for (size_t i = 0; i < ANNOUNCEMENT_WORDS; i++)
        words[i] = atomic_load(&entry->words[i]);
    uint64_t checksum = atomic_load(&entry->checksum);
    memcpy(found, words, sizeof *found);
    return sequence % 2 == 0 && atomic_load(&entry->sequence) == sequence && generation > 0 &&
           found->generation == generation &&
           checksum == ring_entry_checksum(&ring->file->index, found);
}

bool ring_read_head(const struct ring *ring, struct announcement *head)
{
    while (ring_is_trusted(ring)) {
        uint64_t generation = ring_file_head(ring->file);
        if (ring_read(ring, generation, head))
            return true;
        /* Unless the ring has wrapped meanwhile, it is damaged. */
        if (ring_file_head(ring->file) == generation)
            break;
    }
    return false;
}

bool ring_read_from(const struct ring *ring, uint64_t wanted, struct announcement *found)
{
    if (!ring_read_head(ring, found))
        return false;
    uint64_t oldest = found->generation - LESSER(found->generation, RING_ENTRIES);
    struct announcement earlier;
    for (uint64_t next = GREATER(wanted, oldest); next < found->generation; next++)
        if (ring_read(ring, next, &earlier))
            *found = earlier;
    return true;
}

/* Both futex calls are the shared kind: the private kind never meets another process. */
void ring_sleep(const struct ring *ring, struct ring_mark mark, uint64_t deadline_us)
{
    if (!ring->file) {
        struct timespec until = timespec_of_us(LESSER(deadline_us, monotonic_us() + POLL_US));
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        return;
    }
    struct timespec until = timespec_of_us(deadline_us);
    syscall(SYS_futex, &ring->file->tick, FUTEX_WAIT_BITSET, mark.tick,
            deadline_us == NEVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
}

void ring_wake(const struct ring *ring)
{
    if (ring->file)
        syscall(SYS_futex, &ring->file->tick, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
