/* Appends records to the newest journal, and begins the next when it is full or has failed.
 * Only one record is ever unsynced, and no sync is ever retried. One thread uses it at a time. */
#pragma once

#include "daemon/commit/edit.h"
#include "daemon/observe/meters.h"

struct journal {
    struct volume *volume;
    struct file_queue *queue;
    /* It may be NULL. */
    struct meters *meters;
    /* Negative once the journal has ended; the next record then begins a new one. */
    int fd;
    uint64_t size;
    uint64_t begun_us;
    /* How many small records have come in a row, and where the zeros written for more end. */
    uint32_t small_records;
    uint64_t cleared_until;
    /* The last record that is known to be durable. */
    struct record_header last;
    /* Past that of any record that may have reached the disk. */
    uint64_t next_generation;
    /* The journal before this one, until it has been told so; otherwise negative. */
    int previous_fd;
    struct record_header previous_last;
    bool has_reserve;
    /* From giving the reserve up until it is back. Read without the publish lock. */
    atomic_bool is_short_of_space;
    /* Room that every record must leave behind it, for a prepared transaction. */
    uint64_t promised_bytes;
    /* Of struct file_id: every file that a record may name. Only retirement removes them. */
    struct buffer files;
};

/* `last` is zeroed for a new index. */
varve_status journal_start(struct journal *journal, struct volume *volume,
                           const struct record_header *last, varve_error *err);
/* Opens the journal that ends with `last`. It takes no commit until the caller sets its `size`. */
varve_status journal_reopen(struct journal *journal, varve_error *err);
void journal_clear(struct journal *journal);

static inline bool journal_has_ended(const struct journal *journal)
{
    return journal->fd < 0;
}

static inline bool journal_is_sealed(const struct journal *journal)
{
    return !journal_has_ended(journal) && journal->last.kind == RECORD_SEAL;
}

/* Whether a record of this size, a seal, a handover and what is promised all fit in the present
 * journal. */
bool journal_has_room(const struct journal *journal, uint64_t record_bytes);

/* Allocates the reserve again, if it has been given up. */
varve_status journal_restore_reserve(struct journal *journal, varve_error *err);

/* Adds to `files` any that a failure has left behind, unless some draft has a file just now. */
varve_status journal_find_strays(struct journal *journal, varve_error *err);

/* Makes the edit durable, as `journal->last`. VARVE_UNKNOWN_OUTCOME means that the record may or
 * may not be on the disk; any other failure, that it is not. */
varve_status journal_commit(struct journal *journal, const struct edit *edit, varve_error *err);

/* The journal has not ended. There is always room for a seal. */
varve_status journal_seal(struct journal *journal, varve_error *err);

/* After a commit that began a journal, ends the old one with a handover, so that losing the new one
 * cannot pass unseen. Nothing depends on it, so it reports no failure. */
void journal_hand_over(struct journal *journal);
