/* Slow events and histograms, for people or as lines of JSON. */
#pragma once

#include "tools/trace/probes.h"

struct audience {
    bool json;
    /* The only index to show; empty for all. */
    const char *index;
};

void write_slow_event(struct buffer *out, const struct slow_event *event,
                      const struct audience *audience);

/* What has been counted since `earlier`, which was `span_us` ago. */
void write_counts(struct buffer *out, const struct counts *counts, const struct counts *earlier,
                  uint64_t span_us, const struct audience *audience);
