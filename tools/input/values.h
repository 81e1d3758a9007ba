/* Cuts JSON into records, without parsing them: the items of each outermost array, and any value
 * that stands outside one. It holds one record at a time. */
#pragma once

#include "tools/input/stream.h"

enum values_place {
    OUTSIDE_ARRAY,
    BEFORE_FIRST_ITEM,
    BEFORE_ITEM,
    AFTER_ITEM,
};

struct values {
    /* Where the record that was returned last begins. */
    uint64_t line;
    /* It is past MAX_DOCUMENT_BYTES, so only a part was given. */
    bool is_overlong;

    enum values_place place;
    /* The state of the scan through a record, which outlasts a timeout. */
    bool is_within;
    bool is_in_string;
    size_t scanned;
    uint64_t depth;
};

/* The record is valid until the next call, and its data is NULL at the end. After VARVE_TIMEOUT it
 * may be called again. */
varve_status values_next(struct values *values, struct stream *stream, struct bytes *record,
                         varve_error *err);
