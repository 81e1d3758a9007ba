/* The ring: where the daemon announces each durable generation. docs/format/ring.md.
 *
 * The daemon fills an entry under its sequence lock, then moves the head, then bumps the tick. The
 * entry that it fills is never the head's, so wherever it dies, readers find a whole head entry,
 * and none of them waits for it. */
#pragma once

#include "io/format/envelope/artifact.h"

#define RING_MAGIC "VARVERNG"
#define RING_ENTRIES 256
#define NO_STAMP 0
/* Many bits, so that no flipped one says so. */
#define RING_DROPPED UINT32_C(0x504F5244)
#define RING_GENERATION_BITS 48

/* What the ring says of one generation. */
struct announcement {
    uint64_t generation;
    struct artifact_ref manifest;
    uint64_t live_rows;
    uint64_t physical_rows;
    uint64_t time_us;
};

#define ANNOUNCEMENT_WORDS (sizeof(struct announcement) / sizeof(uint64_t))

struct ring_entry {
    /* Odd while the entry is being written. */
    _Atomic uint64_t sequence;
    _Atomic uint64_t words[ANNOUNCEMENT_WORDS];
    /* Of the words and the index's identity. */
    _Atomic uint64_t checksum;
    uint64_t reserved[6];
};

struct ring_file {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
    struct index_id index;
    /* Ties the contents to this boot and this inode. */
    _Atomic uint64_t stamp;
    /* What ring_head_word makes. */
    _Atomic uint64_t head;
    /* The futex word. It changes after anything else does. */
    _Atomic uint32_t tick;
    /* RING_DROPPED, or 0. */
    _Atomic uint32_t dropped;
    /* The head while its seal ends the journal; zero once a write may have begun. */
    _Atomic uint64_t sealed;
    uint64_t more_reserved[8];
    struct ring_entry entries[RING_ENTRIES];
};

_Static_assert(sizeof(struct ring_entry) == 128, "shared layout");
_Static_assert(offsetof(struct ring_file, entries) == 128, "shared layout");

/* A generation under a check, in one word so that one store announces it. Without the check, a
 * flipped bit could name an older entry that is still whole. */
uint64_t ring_head_word(uint64_t generation);
uint64_t ring_entry_checksum(const struct index_id *index, const struct announcement *announcement);
/* The head generation; 0 if its word is damaged. */
uint64_t ring_file_head(const struct ring_file *file);

struct ring {
    /* NULL while the file is missing or too short. */
    struct ring_file *file;
    /* The stamp that makes it trustworthy; NO_STAMP where none can. */
    uint64_t stamp;
    uint64_t inode;
    /* There was no such file until it was opened. */
    bool was_absent;
};

/* Unless NULL, it is told of each ring that has been mapped, or is about to be unmapped. */
extern void (*ring_watcher)(struct ring_file *file, bool is_mapped);

/* Maps the ring read-only. The ring is only a cache, so its absence is no failure. */
varve_status ring_open(struct ring *ring, const struct directory *directory, varve_error *err);
varve_status ring_map(struct ring *ring, int fd, int protection, const struct directory *directory,
                      varve_error *err);
void ring_clear(struct ring *ring);

/* Whether a daemon has stamped this very file since the machine started. */
bool ring_is_trusted(const struct ring *ring);
/* Whether it is still the file of that name, whole, and trusted if any can be. */
bool ring_is_in_place(const struct ring *ring, const struct directory *directory);
bool ring_is_dropped(const struct ring *ring);

/* The head that the ring claims for this index, trusted or not; 0 if none. A generation is
 * announced only once it is durable, so the journal must reach at least this far. */
uint64_t ring_claimed_head(const struct ring *ring, const struct index_id *index);

/* False if the ring does not hold that generation, or no longer does. */
bool ring_read(const struct ring *ring, uint64_t generation, struct announcement *found);
/* False if the ring cannot be trusted; the journal then has the answer. */
bool ring_read_head(const struct ring *ring, struct announcement *head);

/* The first generation from `wanted` on that the ring remembers; otherwise the head. False as
 * above. */
bool ring_read_from(const struct ring *ring, uint64_t wanted, struct announcement *found);

/* Equal marks mean that nothing was announced in between. */
struct ring_mark {
    uint64_t head;
    uint32_t tick;
};

static inline struct ring_mark ring_mark_of(const struct ring *ring)
{
    struct ring_mark mark = {0};
    if (ring->file) {
        mark.tick = atomic_load(&ring->file->tick);
        mark.head = atomic_load(&ring->file->head);
    }
    return mark;
}

static inline bool ring_marks_equal(struct ring_mark a, struct ring_mark b)
{
    return a.head == b.head && a.tick == b.tick;
}

/* Whether a daemon may have written since `mark`. Where there was no ring, it shows by having made
 * one, which this maps. `err` is left alone unless that fails. */
varve_status ring_check_moved(struct ring *ring, struct ring_mark mark,
                              const struct directory *directory, bool *has_moved, varve_error *err);

/* Sleeps until the ring moves past `mark`, or the monotonic deadline. It may return early. */
void ring_sleep(const struct ring *ring, struct ring_mark mark, uint64_t deadline_us);
/* Wakes every sleeper, in every process. A read-only mapping is enough. */
void ring_wake(const struct ring *ring);
