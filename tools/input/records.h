/* One pass through an input, a record at a time, whatever its format. */
#pragma once

#include "tools/input/input.h"
#include "tools/input/lines.h"
#include "tools/input/table.h"
#include "tools/input/values.h"

enum record_kind {
    RECORD_END,
    /* JSON that has not been parsed, or a key. */
    RECORD_TEXT,
    RECORD_ROW,
    /* Too long to hold. */
    RECORD_OVERSIZED,
    RECORD_MALFORMED,
};

/* It lasts until the next is read. */
struct record {
    enum record_kind kind;
    uint64_t line;
    /* Of a malformed record, what is wrong. */
    struct bytes text;
    /* One for each of the table's headings. */
    const struct bytes *cells;
};

struct records {
    struct input *input;
    /* A table in a pipe is spooled first, so that it can be read again. */
    bool spools_tables;
    /* Known once a record has been read. */
    enum format format;

    bool is_started;
    /* Its stream serves the other two readers as well. */
    struct lines lines;
    struct values values;
    struct table table;
    varve_error fault;
};

varve_status records_open(struct records *records, struct input *input, varve_error *err);
void records_clear(struct records *records);

/* Past `deadline_us` it gives VARVE_TIMEOUT, after which it may be called again. */
varve_status records_next(struct records *records, uint64_t deadline_us, struct record *record,
                          varve_error *err);

/* How much of the input has been read, as its `size` counts. */
static inline uint64_t records_read_bytes(const struct records *records)
{
    return records->lines.stream.read_bytes;
}
