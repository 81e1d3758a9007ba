/* Tells from its name and its start what an input is. One that cannot be read at all gets one
 * message that names the cause, in place of a complaint about every line. */
#pragma once

#include "tools/input/stream.h"

enum format {
    FORMAT_UNKNOWN,
    FORMAT_JSON_LINES,
    /* Arrays of records, or records, with any white space. */
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_TSV,
    /* TSV in which a quote is an ordinary character. */
    FORMAT_PLAIN_TSV,
    /* One unquoted key a line. */
    FORMAT_KEYS,
};

static inline bool format_is_table(enum format format)
{
    return format == FORMAT_CSV || format == FORMAT_TSV || format == FORMAT_PLAIN_TSV;
}

/* From a value of --format, or an extension. */
enum format format_named(struct bytes name);
enum format format_of_path(const char *path);

/* Refuses spreadsheets, other archives, and text in UTF-16 or UTF-32. */
varve_status sniff_text(const char *name, struct bytes start, varve_error *err);

/* Does that, and settles `*format`, which comes as whatever the input is said to be. It takes
 * nothing from the stream but a byte-order mark, so it may be called again after VARVE_TIMEOUT. */
varve_status sniff_format(struct stream *stream, enum format *format, varve_error *err);
