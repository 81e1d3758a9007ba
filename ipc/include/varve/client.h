/* Write to a Varve index through its daemon. Link with `pkg-config --libs varve-client`.
 *
 *     varve_client *client;
 *     const varve_commit *commit;
 *     varve_error err;
 *     const char *document = "{\"id\":\"a\",\"title\":\"The red fox\"}";
 *     if (varve_client_open("indexes/books", NULL, &client, &err) ||
 *         varve_client_upsert(client, document, strlen(document), &err) ||
 *         varve_client_delete(client, "b", 1, &err) ||
 *         varve_client_commit(client, &commit, &err))
 *         errx(1, "%s", err.message);
 *     printf("durable and visible in generation %" PRIu64 "\n", commit->generation);
 *     varve_client_close(client);
 *
 * A client serves one index, and one thread at a time. It must not be used in a forked child.
 *
 * It connects to `varve.sock` beside the index. If no daemon answers there, it starts a private
 * one, which holds the index from the first write until the client is closed.
 *
 * Operations form one transaction until commit or abort. They are sent in batches, so a
 * transaction may be far larger than memory. Nothing is ever sent twice: after
 * VARVE_UNKNOWN_OUTCOME, commit again (an empty transaction will do), and once that succeeds, read
 * the index to learn whether the first commit happened.
 *
 * Structs that begin with `size` grow in later releases: zero them, and set it to their sizeof.
 * Those that the library hands out grow too, so use them only through its pointers. All that it
 * hands out, strings included, belongs to the client. */
#ifndef VARVE_CLIENT_H
#define VARVE_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <varve/error.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct varve_client varve_client;

/* The release of the library that is loaded, such as "1.0.0". The string is static. The daemon's
 * own is in the status. */
const char *varve_client_version(void);

typedef struct varve_client_options {
    size_t size;
    /* The program to run as the private daemon. Default: the `varved` beside this program's own
     * executable, else on PATH, else the one installed with this library. */
    const char *daemon_path;
    /* Fail with VARVE_UNAVAILABLE rather than start a private daemon. */
    bool no_private_daemon;
    /* How long to wait for another daemon to let go of the index before failing with VARVE_BUSY.
     * Zero waits for ever. */
    uint32_t lock_timeout_ms;
    /* Called once when such a wait has lasted half a second. */
    void (*waiting)(void *context);
    /* Called now and then during a merge, compaction, purge, training, reordering or repair. */
    void (*progress)(void *context, uint64_t done_bytes, uint64_t total_bytes);
    void *context;
    /* Called once when the wait for a private daemon to finish its maintenance has lasted a
     * second. */
    void (*finishing)(void *context);
} varve_client_options;

/* `path` is the index's directory, which need not exist yet. `options` may be NULL. */
varve_status varve_client_open(const char *path, const varve_client_options *options,
                               varve_client **client, varve_error *err);

/* Aborts any open transaction, and waits for a private daemon to finish its due maintenance. */
void varve_client_close(varve_client *client);

/* Transactions
 *
 * After varve_client_begin, each of the calls below adds one operation, whose position counts from
 * zero. A bad record does not fail its call: the commit reports it. When a call does fail, the
 * transaction is lost, and every later call fails the same way until commit or abort ends it.
 *
 * A document or a key that is past its limit is rejected by its size alone, and is never read. */

typedef struct varve_transaction_options {
    size_t size;
    /* Commit the good records, and only report the bad ones. */
    bool skip_bad;
    /* Also delete every document that no operation names, soft-deleted ones excepted. With no
     * operation the commit fails, and if any is rejected nothing is pruned. */
    bool prune;
    /* Columns, ending with NULL, whose present values an upsert leaves as they are. */
    const char *const *keep;
    /* Stores `checkpoint` under this name with the commit. If the stored number is that high
     * already, the commit succeeds and changes nothing, so a transaction is safe to send again. */
    const char *checkpoint_name;
    uint64_t checkpoint;
} varve_transaction_options;

/* Opens a transaction with options; otherwise its first operation opens it. The daemon checks the
 * options later, so a mistake in them may fail an operation or the commit. */
varve_status varve_client_begin(varve_client *client, const varve_transaction_options *options,
                                varve_error *err);

/* Inserts a JSON document, or wholly replaces the one with its key. */
varve_status varve_client_upsert(varve_client *client, const char *json, size_t size,
                                 varve_error *err);
/* Inserts a JSON document; a live key is rejected. */
varve_status varve_client_add(varve_client *client, const char *json, size_t size,
                              varve_error *err);
/* Changes the members that a JSON object gives beside the key: a value sets, null unsets, and
 * {"$inc":N} adds. A key that is missing or soft-deleted is rejected. */
varve_status varve_client_update(varve_client *client, const char *json, size_t size,
                                 varve_error *err);
/* A missing key is accepted. */
varve_status varve_client_delete(varve_client *client, const char *key, size_t key_size,
                                 varve_error *err);
/* Hides a document until it is undeleted, or the schema's retention period has passed. A missing
 * key is accepted. */
varve_status varve_client_soft_delete(varve_client *client, const char *key, size_t key_size,
                                      varve_error *err);
/* A missing key is rejected. */
varve_status varve_client_undelete(varve_client *client, const char *key, size_t key_size,
                                   varve_error *err);
/* Deletes whatever matches a filter in the query language. It sees the index as the transaction
 * found it, so it is rejected after an upsert, add, update or undelete. */
varve_status varve_client_delete_where(varve_client *client, const char *filter, bool soft,
                                       varve_error *err);
/* Any operation as JSON: {"upsert"|"add"|"update":DOCUMENT},
 * {"delete"|"soft_delete"|"undelete":KEY} or {"delete_where"|"soft_delete_where":FILTER}, where the
 * filter is a string or a tree. */
varve_status varve_client_apply(varve_client *client, const char *json, size_t size,
                                varve_error *err);

typedef struct varve_rejection {
    /* The operation's position in the transaction. */
    uint64_t index;
    /* malformed, wrong_type, missing_key, invalid_key, duplicate_key, too_large, overflow,
     * not_updatable or bad_filter. */
    const char *code;
    /* Names the field, where there is one. */
    const char *message;
} varve_rejection;

typedef struct varve_commit {
    bool committed;
    /* The generation that holds the changes; without any, the one that was newest. */
    uint64_t generation;
    /* Operations that were not rejected, the unchanged ones included. */
    uint64_t accepted;
    /* Upserts whose content hash equalled that of the key's latest version. */
    uint64_t unchanged;
    uint64_t rejected;
    /* Documents that were deleted by a filter. */
    uint64_t matched;
    uint64_t pruned;
    /* Its checkpoint had been reached already. It counts as committed, with no operations. */
    bool skipped;
} varve_commit;

/* Does all that can fail in a commit but its last write and sync, and shows nothing. Commit or
 * abort must follow; until then other writers wait, and a lost connection aborts. `*commit` is set
 * as by varve_client_commit, and VARVE_REJECTED ends the transaction. */
varve_status varve_client_prepare(varve_client *client, const varve_commit **commit,
                                  varve_error *err);

/* Ends the transaction, and returns once it is durable and visible to every reader. If any record
 * was rejected, then without `skip_bad` nothing is committed and the status is VARVE_REJECTED.
 * `*commit` (`commit` may be NULL) is set in both cases, and lasts until the next transaction
 * begins. */
varve_status varve_client_commit(varve_client *client, const varve_commit **commit,
                                 varve_error *err);

/* The last commit's rejections, in order of position; NULL past the end. */
const varve_rejection *varve_client_rejection(const varve_client *client, size_t index);

/* Ends the transaction and discards all of it. */
varve_status varve_client_abort(varve_client *client, varve_error *err);

/* Administration; refused during a transaction
 *
 * Where `status_json` is not NULL it receives the JSON of `varve status`, which lasts until the
 * next call. */

/* `generation` may be NULL. */
varve_status varve_client_create(varve_client *client, const char *schema_json, size_t size,
                                 uint64_t *generation, varve_error *err);
/* Adds the "fields" of a schema, and rewrites nothing: older documents are not indexed for them
 * until they are upserted again. It also takes a new "soft_delete_retention_seconds", and a new
 * "max_overlays" for a field that exists. */
varve_status varve_client_add_fields(varve_client *client, const char *schema_json, size_t size,
                                     uint64_t *generation, varve_error *err);
varve_status varve_client_drop(varve_client *client, varve_error *err);

/* Takes no lock on the index, so it never waits for a writer. It needs only `search.sock`. */
varve_status varve_client_status(varve_client *client, const char **status_json, varve_error *err);

typedef struct varve_merge_options {
    size_t size;
    /* Drop the dead rows too. */
    bool compact;
} varve_merge_options;

/* Merges to one segment. `options` may be NULL. */
varve_status varve_client_merge(varve_client *client, const varve_merge_options *options,
                                const char **status_json, varve_error *err);

typedef struct varve_compact_options {
    size_t size;
    /* One segment's ID, as `status` gives it. Default: each segment that has dead rows. */
    const char *segment;
    /* Default: the daemon's setting. */
    uint32_t memory_budget_mb;
} varve_compact_options;

/* Drops dead rows from each segment separately. `options` may be NULL. */
varve_status varve_client_compact(varve_client *client, const varve_compact_options *options,
                                  const char **status_json, varve_error *err);

typedef struct varve_purge_options {
    size_t size;
    /* How long to wait for readers. Default: for ever. */
    bool has_timeout;
    uint32_t timeout_ms;
} varve_purge_options;

/* Returns once no file of the index holds a document that was deleted or replaced before the call.
 * Readers' snapshots may keep such files: after the timeout it gives VARVE_TIMEOUT, naming them.
 * The rewriting itself is never cut short. `options` may be NULL. */
varve_status varve_client_purge(varve_client *client, const varve_purge_options *options,
                                const char **status_json, varve_error *err);

/* Trains a vector field's model afresh, and publishes it with every segment's new codes. Searches
 * and writes go on. Too few vectors, or a method that has no model, is VARVE_INVALID. */
varve_status varve_client_train(varve_client *client, const char *field, const char **status_json,
                                varve_error *err);

typedef struct varve_reorder_options {
    size_t size;
    /* Default: each that has "reorder". Any other is VARVE_INVALID. */
    const char *field;
    /* A segment's pass ends after this time, and the next call resumes it. Default: no limit. */
    bool has_budget;
    uint32_t budget_ms;
} varve_reorder_options;

/* Reorders each segment where that has not converged. Searches and writes go on. `options` may be
 * NULL. */
varve_status varve_client_reorder(varve_client *client, const varve_reorder_options *options,
                                  const char **status_json, varve_error *err);

/* Stops background merges, compactions, folds, training and reordering until varve_client_resume,
 * across restarts too. A commit still does whatever maintenance it cannot go on without. */
varve_status varve_client_pause(varve_client *client, const char **status_json, varve_error *err);
varve_status varve_client_resume(varve_client *client, const char **status_json, varve_error *err);

/* Cancels the job that has this `id` in the status, or with 0 all of the index's, and returns once
 * they have ended. `ids_json`, unless NULL, receives an array of their IDs. */
varve_status varve_client_cancel(varve_client *client, uint64_t job, const char **ids_json,
                                 varve_error *err);

/* Sets damaged segments aside, with the documents in them. `repair_json`, unless NULL, receives
 * what was found and what was lost, as the type RepairReport of io.varve. */
varve_status varve_client_repair(varve_client *client, const char **repair_json, varve_error *err);

#ifdef __cplusplus
}
#endif

#endif
