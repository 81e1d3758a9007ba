/* What an engine gives the C driver. Each function does the work of the command of its name in
 * harness/driver.py, on the one index that is open, and exits if it fails. */
#pragma once

#include <stdint.h>

#include "io/base/buffer.h"
#include "tools/benchmark/drivers/common/request.h"

/* Each is a list of words, as harness/request.py reads them. */
struct answer {
    struct buffer hits;
    struct buffer facets;
};

const char *store_version(void);
void store_create(const char *path, bool has_columns);
void store_open(const char *path);
void store_close(void);

/* A transaction: `store_begin`, any number of changes, then a durable `store_commit`. */
void store_begin(void);
void store_upsert(struct bytes json);
void store_delete(struct bytes key);
void store_commit(void);
uint64_t store_unchanged(void);

void store_merge(void);
void store_compact(void);

/* One line that the engine's module in the harness understands; valid until the next call. */
const char *store_shape(void);
/* Returns the number of matches for a count, and otherwise that of hits and facet values. Spells
 * those too, unless `answer` is NULL. */
uint64_t store_search(const struct request *request, struct answer *answer);
/* Sleeps until there may be a commit that the last search did not see. */
void store_wait(void);
