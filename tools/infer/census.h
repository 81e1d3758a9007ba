/* A first pass through the input, which sends nothing: it gathers the columns, and settles each
 * input's notations. Its memory does not grow with the number of records. */
#pragma once

#include "tools/infer/column.h"
#include "tools/input/records.h"

#define MOST_COUNTED_COLUMNS 4096

struct census {
    /* The caller may set these. The first is what --key names. */
    const char *key;
    /* Each JSON record wraps its document, as in {"upsert":DOCUMENT}. */
    bool has_operations;
    /* The size of all the inputs, for the progress bar; 0 leaves the bar alone. */
    uint64_t total_bytes;

    /* Of struct column *, in the order that they appear. */
    struct buffer columns;
    uint64_t records;
    /* The first record that could not be read, with its place. */
    varve_error first_fault;

    uint64_t done_bytes;
    struct spot spot;
    struct column **slots;
    struct json_parser *parser;
    struct buffer path;
    struct buffer vector;
    struct arena arena;
};

#define COLUMNS(census) BUFFER_ITEMS(&(census)->columns, struct column *)
#define COLUMN_COUNT(census) BUFFER_COUNT(&(census)->columns, struct column *)

/* A pipe is spooled first. */
varve_status census_input(struct census *census, struct input *input, varve_error *err);
void census_clear(struct census *census);

/* How notations name a JSON member. */
uint64_t member_id(struct bytes path);
