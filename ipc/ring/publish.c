#include "ipc/ring/publish.h"

#include <sys/mman.h>

#include "io/base/pause.h"

varve_status ring_open_for_writing(struct ring *ring, const struct volume *volume, varve_error *err)
{
    AUTO_CLOSE int fd = -1;
    bool was_absent = !directory_has(&volume->directory, RING_FILE);
    TRY(volume_ensure(volume, RING_FILE, ACCESS_READERS_READ, sizeof *ring->file, &fd, err));
    TRY(ring_map(ring, fd, PROT_READ | PROT_WRITE, &volume->directory, err));
    ring->was_absent = was_absent;
    if (!ring->file)
        return fail(err, VARVE_CORRUPT, "%s/%s: damaged: remove it", volume->directory.path,
                    RING_FILE);
    return VARVE_OK;
}

static void write_entry(struct ring_file *file, const struct announcement *announcement)
{
    struct ring_entry *entry = &file->entries[announcement->generation % RING_ENTRIES];
    uint64_t words[ANNOUNCEMENT_WORDS];
    memcpy(words, announcement, sizeof words);
    /* It is odd already if a daemon died here. */
    uint64_t sequence = atomic_load(&entry->sequence) | 1;
    atomic_store(&entry->sequence, sequence);
    pause_at(PAUSE_RING_ENTRY_OPENED);
    for (size_t i = 0; i < ANNOUNCEMENT_WORDS; i++)
        atomic_store_explicit(&entry->words[i], words[i], memory_order_release);
    atomic_store_explicit(&entry->checksum, ring_entry_checksum(&file->index, announcement),
                          memory_order_release);
    atomic_store(&entry->sequence, sequence + 1);
    pause_at(PAUSE_RING_ENTRY_WRITTEN);
}

static void move_head(struct ring *ring, const struct announcement *announcement)
{
    write_entry(ring->file, announcement);
    atomic_store(&ring->file->head, ring_head_word(announcement->generation));
    pause_at(PAUSE_RING_HEAD_MOVED);
}

void ring_tick(struct ring *ring)
{
    atomic_fetch_add(&ring->file->tick, 1);
    ring_wake(ring);
}

void ring_stamp(struct ring *ring, const struct index_id *index, const struct announcement *head)
{
    struct ring_file *file = ring->file;
    atomic_store(&file->stamp, NO_STAMP);
    memcpy(file->magic, RING_MAGIC, sizeof file->magic);
    file->version = FORMAT_VERSION;
    file->index = *index;
    atomic_store(&file->dropped, 0);
    atomic_store(&file->sealed, 0);
    for (size_t i = 0; i < RING_ENTRIES; i++)
        atomic_store(&file->entries[i].words[0], 0);
    move_head(ring, head);
    atomic_store(&file->stamp, ring->stamp);
    ring_tick(ring);
}

void ring_publish(struct ring *ring, const struct announcement *announcement)
{
    move_head(ring, announcement);
    ring_tick(ring);
}

void ring_flag_sealed(struct ring *ring, bool sealed)
{
    atomic_store(&ring->file->sealed, sealed ? ring_file_head(ring->file) : 0);
}

void ring_flag_dropped(struct ring *ring)
{
    atomic_store(&ring->file->stamp, ring->stamp);
    atomic_store(&ring->file->dropped, RING_DROPPED);
    ring_tick(ring);
}
