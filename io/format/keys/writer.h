/* Writes a key table. Entries stream out. The offsets, the filter and the slots are built in
 * memory, a window at a time, with one pass over the keys for each window. */
#pragma once

#include "io/format/envelope/sink.h"
#include "io/format/keys/keys.h"

struct keys_writer;

/* Adds every row in turn, and the same ones each time that it is called. */
typedef varve_status key_source(const void *context, struct keys_writer *writer, varve_error *err);

varve_status keys_write(key_source *source, const void *context, uint32_t rows,
                        uint64_t memory_bytes, struct sink *sink, varve_error *err);

/* Adds the next row, which no key will find. */
varve_status keys_writer_add_dead(struct keys_writer *writer, const struct key_entry *entry,
                                  varve_error *err);
/* Adds the next row. No other live row has its key. */
varve_status keys_writer_add(struct keys_writer *writer, const struct key_entry *entry,
                             uint64_t hash, varve_error *err);
