/* What an engine gives the C driver. Each function does the work of the command of its name in
 * harness/driver.py, on the one index that is open, and exits if it fails. */
#pragma once

#include <stdint.h>

#include "io/base/bytes.h"

const char *store_version(void);
void store_create(const char *path);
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
uint64_t store_count(const char *query);
/* Finds the best hits and their scores, and returns how many there were. */
uint64_t store_top(const char *query);
