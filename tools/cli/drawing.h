/* Cells of tables, bars and small graphs. Each takes exactly the columns that it is given. */
#pragma once

#include "tools/cli/human.h"

/* Any text, made safe, and trimmed or padded. */
void write_left(struct buffer *out, struct bytes text, size_t columns);

/* A space, then our own text at the right of the rest. A figure that is too long is never cut. */
void write_right(struct buffer *out, const char *text, size_t columns);

/* 0% for an empty whole; "<1%" for a part that rounds to nothing. */
struct spelling spell_share(uint64_t part, uint64_t whole);

/* 0.2, 12, 1,204 */
struct spelling spell_rate(double per_second);

void write_bar(struct buffer *out, uint64_t part, uint64_t whole, size_t columns);

/* One column for each value, ending at the right. `low` is the value of the lowest mark, and `high`
 * of the highest; a NaN leaves a gap. */
void write_sparkline(struct buffer *out, const double *values, size_t count, double low,
                     double high, size_t columns);
