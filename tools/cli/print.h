/* Data to standard output, where every failure to write is an error, and messages to standard
 * error. */
#pragma once

#include "io/base/buffer.h"

/* Writes the contents at once, after anything that print_line has held back. */
varve_status print_buffer(const struct buffer *out, varve_error *err);

/* Adds a newline. The line may be held back until the next flush. */
varve_status print_line(struct bytes line, varve_error *err);
varve_status print_flush(varve_error *err);

/* "error", the message for people, and "code", the status for programs. */
void write_error_members(struct buffer *out, const varve_error *failure);
/* A line with only those two. */
varve_status print_json_error(const varve_error *failure, varve_error *err);

/* A JSON member for a file's name, which need not be UTF-8 as JSON must. */
void write_path_member(struct buffer *out, const char *name, const char *path);

/* One line on standard error, made safe for a terminal, in place of any progress bar. */
void print_message(const char *format, ...) PRINTF_LIKE(1, 2);
