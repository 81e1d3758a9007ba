#include "tests/support/history.h"

static size_t count_attempts(const struct history *history)
{
    return BUFFER_COUNT(&history->attempts, struct attempt);
}

size_t history_add(struct history *history, const struct ledger *ledger)
{
    struct attempt attempt = {*ledger, FATE_OPEN};
    BUFFER_PUSH(&history->attempts, attempt);
    return count_attempts(history) - 1;
}

void history_keep(struct history *history, size_t number)
{
    history_at(history, number)->fate = FATE_KEPT;
    history->kept = GREATER(history->kept, number);
}

void history_refuse(struct history *history, size_t number)
{
    REQUIRE(history_at(history, number)->fate != FATE_KEPT,
            "a refused commit was shown to a reader");
    history_at(history, number)->fate = FATE_REFUSED;
}

void history_settle(struct history *history)
{
    for (size_t number = history->kept + 1; number < count_attempts(history); number++)
        history_refuse(history, number);
}

size_t history_check(const struct history *history, size_t least, varve_snapshot *snapshot,
                     uint64_t *random)
{
    uint64_t checkpoints[LEDGER_CHECKPOINTS];
    ledger_read_checkpoints(snapshot, checkpoints);
    size_t number = count_attempts(history) - 1;
    for (; memcmp(history_at(history, number)->ledger.checkpoints, checkpoints,
                  sizeof checkpoints) != 0;
         number--)
        REQUIRE(number > 0, "the index holds a state that no commit gave it");
    REQUIRE(number >= least, "an acknowledged commit is lost: %zu, and the index holds %zu", least,
            number);
    REQUIRE(history_at(history, number)->fate != FATE_REFUSED, "a refused commit has happened: %zu",
            number);
    /* A copy, since the history may grow and move meanwhile. */
    struct ledger ledger = history_at(history, number)->ledger;
    ledger_check(&ledger, snapshot, random);
    return number;
}
