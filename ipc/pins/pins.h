/* The layout of the pins file: docs/format/pins.md.
 *
 * A slot is alive while an OFD write lock covers it. The kernel drops that lock when its owner
 * dies, so whatever a dead reader left in its slot is simply ignored. */
#pragma once

#include <fcntl.h>

#include "io/format/envelope/artifact.h"

#define PINS_PER_SLOT 11
#define PIN_NAME_BYTES 64

struct pin_entry {
    /* Stored last, and cleared first. Zero marks a free entry. */
    _Atomic uint64_t generation;
    /* The manifest, which always lies in a journal. */
    uint64_t file;
    uint64_t checksum;
    uint32_t offset;
    uint32_t size;
    /* Seconds since 1970, modulo 2^32. */
    uint32_t since;
    /* Snapshots that the program holds. At zero the reader merely keeps it ready. */
    _Atomic uint32_t refs;
};

struct pin_slot {
    uint32_t pid;
    uint32_t reserved;
    char name[PIN_NAME_BYTES];
    struct pin_entry entries[PINS_PER_SLOT];
};

_Static_assert(sizeof(struct pin_slot) == 512, "shared layout");

#define PINS_FILE_BYTES (MAX_READER_SLOTS * sizeof(struct pin_slot))

static inline struct flock pin_slot_lock(uint32_t number, short type)
{
    return (struct flock){.l_type = type,
                          .l_whence = SEEK_SET,
                          .l_start = (off_t)(number * sizeof(struct pin_slot)),
                          .l_len = sizeof(struct pin_slot)};
}
