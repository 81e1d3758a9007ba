/* A run of staged documents on its way to being a segment: first a batch that fills, then one that
 * the pool builds, then an unpublished segment. Its keys can be found and deleted at every stage.
 */
#pragma once

#include "daemon/commit/writer.h"
#include "daemon/staging/row_set.h"
#include "io/format/segment/batch.h"

struct spill {
    struct writer *writer;
    struct spill *older;
    /* How many merges of spills it has been through. */
    unsigned level;
    uint32_t rows;
    /* Rows deleted since its batch was closed. */
    struct row_set dead;

    /* Until spill_finish: the batch, and a hash table of its documents' numbers plus one. */
    struct batch *batch;
    uint32_t *slots;
    size_t slot_count;
    bool is_closed;
    bool needs_file;
    struct task task;
    varve_error error;

    struct draft draft;
    /* Only with a file. */
    struct segment *segment;
};

/* With no schema it has no batch. */
varve_status spill_new(struct writer *writer, struct schema *schema, struct spill **spill,
                       varve_error *err);
/* Waits for its build, and removes its file unless that was published. */
void spill_free(struct spill *spill);
DEFINE_AUTO(spill, spill_free)

/* No live document of the spill has the key. */
varve_status spill_add(struct spill *spill, const struct encoded_document *document, uint64_t hash,
                       varve_error *err);

/* Finds only what is live. The match's row means something to spill_delete alone. */
varve_status spill_find(const struct spill *spill, struct bytes key, uint64_t hash,
                        struct key_match *match, varve_error *err);
varve_status spill_delete(struct spill *spill, uint32_t row, varve_error *err);

/* Closes the batch. One that `needs_file` is built in the pool; the last of a transaction does not,
 * is built by spill_finish, and cannot be searched after that. */
void spill_close(struct spill *spill, bool needs_file);
/* Waits for the build, and frees the batch. It may be called again. */
varve_status spill_finish(struct spill *spill, varve_error *err);

/* Replaces the `count` finished spills from `*link` on by one, without their dead rows. */
varve_status spills_merge(struct spill **link, uint32_t count, varve_error *err);
