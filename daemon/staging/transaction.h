/* One write transaction. The caller makes sure that an index has only one open at a time; so while
 * it is open, rows may move between segments, but no key changes its document. */
#pragma once

#include "daemon/staging/spill.h"

struct rejected_operation {
    uint64_t index;
    enum rejection code;
    char *message;
};

struct transaction {
    struct writer *writer;
    /* The head when it began, and what it does to each of its segments. */
    struct view *base;
    struct row_edits *edits;
    /* Newest first. The first is being filled, unless it is closed. */
    struct spill *spills;
    struct document_encoder encoder;

    /* What updates work with; made by the first of them. */
    struct updater *updater;
    size_t change_bytes;
    /* The time of its soft deletes; 0 until it has one. */
    uint64_t soft_deleted_us;
    /* It has changed what a filter would match, other than by deleting. */
    bool outdates_filters;
    /* It has updated a column whose `max_overlays` is 0. */
    bool changes_dense_column;

    uint64_t accepted;
    uint64_t matched;
    uint64_t unchanged;
    uint64_t rejected;
    /* Of struct rejected_operation: the first MAX_LISTED_REJECTIONS. */
    struct buffer rejections;
};

varve_status transaction_begin(struct writer *writer, struct transaction **transaction,
                               varve_error *err);
/* Discards whatever has not been committed. */
void transaction_free(struct transaction *transaction);
DEFINE_AUTO(transaction, transaction_free)

/* Stages one operation, such as {"upsert":DOCUMENT}. A bad one is noted, and is no failure. After a
 * failure the transaction can only be freed. */
varve_status transaction_stage(struct transaction *transaction, const struct json *operation,
                               varve_error *err);

/* The same for each item of an array, but quicker in a large index. */
varve_status transaction_stage_all(struct transaction *transaction, const struct json *operations,
                                   varve_error *err);

/* Returns once the changes are durable and announced, or VARVE_REJECTED if any operation was.
 * Without changes it writes nothing. Afterwards the transaction can only be freed. */
varve_status transaction_commit(struct transaction *transaction, uint64_t *generation,
                                varve_error *err);
