/* The panels of `top` that have a row for each of something. Each writes nothing if there is none.
 */
#pragma once

#include "tools/cli/top/history.h"

void write_index_list(struct buffer *out, const struct history *history, size_t columns);
void write_segment_list(struct buffer *out, const struct history *history, size_t columns);
void write_job_list(struct buffer *out, const struct history *history, size_t columns);
void write_reader_list(struct buffer *out, const struct history *history, size_t columns);
