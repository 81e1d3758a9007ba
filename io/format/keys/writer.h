/* Writes a key table. Entries stream out; the hash table and the filter are built in memory. */
#pragma once

#include "io/format/envelope/sink.h"
#include "io/format/keys/keys.h"

struct keys_writer {
    struct sink *sink;
    uint64_t start;
    uint32_t next_row;
    struct key_table_shape shape;
    struct buffer group_offsets;
    uint64_t *bloom;
    uint32_t *slots;
};

/* The memory that writing a table of so many rows takes. */
uint64_t keys_writer_bytes(uint32_t rows);

varve_status keys_writer_start(struct keys_writer *writer, struct sink *sink, uint32_t rows,
                               varve_error *err);
/* Adds the next row, which no key will find. */
varve_status keys_writer_add_dead(struct keys_writer *writer, const struct key_entry *entry,
                                  varve_error *err);
/* Adds the next row. No other live row has its key. */
varve_status keys_writer_add(struct keys_writer *writer, const struct key_entry *entry,
                             uint64_t hash, varve_error *err);
varve_status keys_writer_finish(struct keys_writer *writer, varve_error *err);
void keys_writer_clear(struct keys_writer *writer);
