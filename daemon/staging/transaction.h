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
    /* The head when it began, and for each of its segments the rows to delete. */
    struct view *base;
    struct row_set *deleted;
    /* Newest first. The first is being filled, unless it is closed. */
    struct spill *spills;
    struct document_encoder encoder;

    uint64_t accepted;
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

/* Stages {"upsert":DOCUMENT}, {"add":DOCUMENT} or {"delete":KEY}. A bad one is noted, and is no
 * failure. After a failure the transaction can only be freed. */
varve_status transaction_stage(struct transaction *transaction, const struct json *operation,
                               varve_error *err);

/* Returns once the changes are durable and announced, or VARVE_REJECTED if any operation was.
 * Without changes it writes nothing. Afterwards the transaction can only be freed. */
varve_status transaction_commit(struct transaction *transaction, uint64_t *generation,
                                varve_error *err);
