/* Every state that a commit has tried to give the index, and what the client was told of it. Each
 * has checkpoints of its own, by which a snapshot shows which one it holds. */
#pragma once

#include "tests/support/ledger.h"

enum fate {
    /* Its commit is under way, or its outcome was reported as unknown. */
    FATE_OPEN,
    /* It was acknowledged, or a reader has seen it. */
    FATE_KEPT,
    FATE_REFUSED,
};

struct attempt {
    struct ledger ledger;
    enum fate fate;
};

struct history {
    /* Of struct attempt. */
    struct buffer attempts;
    /* The newest that was kept. The index must never go back to one before it. */
    size_t kept;
};

static inline struct attempt *history_at(const struct history *history, size_t number)
{
    return &BUFFER_ITEMS(&history->attempts, struct attempt)[number];
}

/* Returns its number. */
size_t history_add(struct history *history, const struct ledger *ledger);
void history_keep(struct history *history, size_t number);
void history_refuse(struct history *history, size_t number);
/* Refuses all that are open, and come after the one that was kept. */
void history_settle(struct history *history);

/* Checks that the snapshot is wholly one state, not refused and not before `least`, and returns its
 * number. */
size_t history_check(const struct history *history, size_t least, varve_snapshot *snapshot,
                     uint64_t *random);
