/* Makes the Nth call of some kind fail. Allocations are caught for the whole process, so those of
 * zstd, simdjson and the C library fail too; the linker sends the product's system calls here.
 * Syncs are not carried out, since no power is cut. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum fault_kind {
    FAULT_MEMORY,
    /* Opens, reads, writes, syncs, renames, mappings, and all else that names or locks a file. */
    FAULT_FILES,
    /* A read or a write moves less than was asked, or is interrupted. No work may fail for these.
     */
    FAULT_SHORT,
    FAULT_INTERRUPTED,
    FAULT_KINDS,
};

struct fault {
    enum fault_kind kind;
    /* Counted from 1; with 0, none fails. */
    uint64_t call;
    /* Every later one fails too; or, if interrupted, every other one. */
    bool persists;
};

void inject_start(struct fault fault);
/* Returns how many calls of the kind there were. */
uint64_t inject_stop(void);
/* The name of the first call that failed, or NULL. */
const char *inject_failed_call(void);
/* Whether the last write, sync or rename was a sync that succeeded. */
bool inject_has_synced(void);

struct holdings {
    int64_t allocations;
    int64_t mappings;
    int64_t descriptors;
};

struct holdings holdings_now(void);
