/* What the soak's processes share. Each writer has its own keys and its own checkpoint, and posts
 * what those keys will hold before it sends a commit. So a snapshot's checkpoints say exactly what
 * it must contain. Nothing here is locked, since a reader may be killed at any moment. */
#pragma once

#include <stdatomic.h>

#include "tests/support/ledger.h"

#define WRITERS 4
#define MOST_READERS 64
#define KEYS_EACH (LEDGER_KEYS / WRITERS)
/* Minutes' worth, while a reader is stopped for seconds. */
#define PROPOSALS_KEPT 8192

/* A commit that a writer has sent, or is about to. */
struct proposal {
    /* The checkpoint that it stores. It is 0 while the entries change, and once it is known that
     * the commit did not happen. */
    _Atomic uint32_t number;
    struct ledger_entry entries[KEYS_EACH];
};

struct account {
    struct proposal proposals[PROPOSALS_KEPT];
    _Atomic uint32_t acknowledged;
    /* The greatest number that any snapshot has shown. */
    _Atomic uint32_t seen;
};

enum figure {
    COMMITS,
    DOUBTS,
    DOUBTS_COMMITTED,
    REQUESTED_JOBS,
    SNAPSHOTS,
    RECHECKS,
    READER_KILLS,
    READER_STOPS,
    DAEMON_KILLS,
    DAEMON_STOPS,
    FIGURE_COUNT,
};

/* The mean times between things. */
struct pace {
    uint32_t commit_us;
    uint32_t snapshot_us;
    uint32_t reader_blow_us;
    uint32_t daemon_blow_us;
    /* How long a process stays stopped or dead. */
    uint32_t outage_us;
    /* One commit in so many is large, and one is followed by a job. */
    uint32_t commits_per_rarity;
};

struct board {
    char path[PATH_MAX];
    struct pace pace;
    atomic_bool is_over;
    struct account accounts[WRITERS];
    _Atomic uint64_t figures[FIGURE_COUNT];
    /* When each writer, and then each reader, last finished a round. */
    _Atomic uint64_t heard_us[WRITERS + MOST_READERS];
};

extern const char *const writer_names[WRITERS];

void run_writer(struct board *board, unsigned place, uint64_t random);
void run_reader(struct board *board, unsigned place, uint64_t random);

/* A snapshot, and what it must hold. */
struct sighting {
    varve_snapshot *snapshot;
    uint32_t numbers[WRITERS];
    struct ledger ledger;
};

/* Takes the newest snapshot. It must have every commit that was acknowledged, or seen by anyone,
 * before the call. */
void sighting_take(struct board *board, varve_reader *reader, struct sighting *sighting);

/* Sleeps for a random time with this mean, or until SIGUSR1, which must be blocked. */
void rest(uint32_t mean_us, uint64_t *random);
