/* One write transaction. The caller makes sure that an index has only one open at a time; so while
 * it is open, rows may move between segments, but no key changes its document. */
#pragma once

#include "daemon/staging/outcome.h"
#include "daemon/staging/spill.h"

struct transaction_options {
    /* Rejected operations are left out, and the rest commit. */
    bool skips_bad;
    /* Every document that no operation names is deleted. */
    bool prunes;
    /* NULL, or an array with the names of the columns that upserts leave as they are. */
    const struct json *keep;
    /* With no name there is none. */
    struct checkpoint checkpoint;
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

    /* The index's checkpoints as they will be; empty while it sets none. */
    struct buffer checkpoints;

    /* In a group, these four are the present member's. */
    bool skips_bad;
    bool prunes;
    /* Of const struct field *. */
    struct buffer kept_fields;
    struct outcome outcome;

    bool is_built;
    bool adds_segments;
    bool is_prepared;
};

/* A rejection has settled that nothing will be committed. */
static inline bool transaction_is_doomed(const struct transaction *transaction)
{
    return transaction->outcome.rejected > 0 && !transaction->skips_bad;
}

varve_status transaction_begin(struct writer *writer, struct transaction **transaction,
                               varve_error *err);
/* Discards whatever has not been committed. */
void transaction_free(struct transaction *transaction);
DEFINE_AUTO(transaction, transaction_free)

/* Before any operation; in a group, before each member's. After a failure the transaction can only
 * be freed. */
varve_status transaction_set_options(struct transaction *transaction,
                                     const struct transaction_options *options, varve_error *err);

/* Stages one operation, such as {"upsert":DOCUMENT}. A bad one is noted, and is no failure. After a
 * failure the transaction can only be freed. */
varve_status transaction_stage(struct transaction *transaction, const struct json *operation,
                               varve_error *err);

/* The same for each item of an array, but quicker in a large index. */
varve_status transaction_stage_all(struct transaction *transaction, const struct json *operations,
                                   varve_error *err);

/* Builds and syncs all that the commit needs, and keeps room for its record. It gives
 * VARVE_REJECTED as the commit would. Afterwards the transaction can be committed, or freed. */
varve_status transaction_prepare(struct transaction *transaction, varve_error *err);

/* Returns once the changes are durable and announced, or VARVE_REJECTED if it is doomed. Without
 * changes it writes nothing. Afterwards the transaction can only be freed. */
varve_status transaction_commit(struct transaction *transaction, uint64_t *generation,
                                varve_error *err);
