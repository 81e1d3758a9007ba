/* A run of staged documents on its way to being a segment: first a batch that fills, then one that
 * the pool builds, then an unpublished segment. Its keys can be found, updated and deleted at every
 *
 * stage. */
#pragma once

#include "daemon/commit/writer.h"
#include "daemon/staging/row_edits.h"
#include "io/format/segment/batch.h"

struct spill {
    struct writer *writer;
    struct spill *older;
    /* How many merges of spills it has been through. */
    unsigned level;
    uint32_t rows;
    /* Until the batch is closed, a document's number serves as its row, and a delete cancels it. */
    struct row_edits edits;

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

/* With no base it has no batch. The base outlasts the spill. */
varve_status spill_new(struct writer *writer, const struct view *base, struct spill **spill,
                       varve_error *err);
/* Waits for its build, and removes its file unless that was published. */
void spill_free(struct spill *spill);
DEFINE_AUTO(spill, spill_free)

/* No live document of the spill has the key. */
varve_status spill_add(struct spill *spill, const struct encoded_document *document, uint64_t hash,
                       varve_error *err);

/* Finds only what is live. While there is a batch, `*number` is the document's number in it. */
varve_status spill_find(const struct spill *spill, struct bytes key, uint64_t hash,
                        struct key_match *match, uint32_t *number, varve_error *err);
varve_status spill_delete(struct spill *spill, uint32_t row, varve_error *err);

/* Closes the batch. One that `needs_file` is built in the pool; the last of a transaction does not,
 * is built by spill_finish, and cannot be searched after that. */
varve_status spill_close(struct spill *spill, bool needs_file, varve_error *err);
/* Waits for the build, and frees the batch. It may be called again. */
varve_status spill_finish(struct spill *spill, varve_error *err);

/* Replaces the `count` finished spills from `*link` on by one, without their dead rows. */
varve_status spills_merge(struct spill **link, uint32_t count, varve_error *err);
