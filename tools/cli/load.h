/* Streams the lines of files into a batch, and keeps the batch's time while it waits for them. */
#pragma once

#include "tools/cli/batch.h"

/* How the lines of a file become records. */
struct line_format;
extern const struct line_format json_lines;
extern const struct line_format key_lines;

varve_status load_files(struct batch *batch, const struct line_format *format,
                        const char *const *paths, size_t count, varve_error *err);
