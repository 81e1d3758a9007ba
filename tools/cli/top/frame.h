/* One picture of `top`, for people or as a line of JSON. */
#pragma once

#include "tools/cli/top/history.h"
#include "tools/cli/top/layout.h"

/* `overdue_us` is how long the next survey has been awaited, if that is worth a warning; else 0. */
void write_frame(struct buffer *out, const struct history *history, struct area area,
                 uint64_t overdue_us);

void write_frame_json(struct buffer *out, const struct history *history);
