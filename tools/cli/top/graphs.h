/* The graphs of `top`: a measure's latest value, and how it has moved. */
#pragma once

#include "tools/cli/drawing.h"
#include "tools/cli/top/history.h"

/* "-" for NaN. */
struct spelling spell_measure(enum measure measure, double value);

void write_trend(struct buffer *out, const struct track *track, enum measure measure,
                 size_t columns);

/* Rates and times, then levels; side by side if there is room. */
void write_graphs(struct buffer *out, const struct track *track, bool is_timed, size_t columns);
