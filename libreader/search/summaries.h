/* What a request asks about all of its matches: their number, facets and stats. */
#pragma once

#include "libreader/collect/facet.h"
#include "libreader/collect/stats.h"
#include "libreader/search/results.h"

struct summaries {
    uint64_t total;
    struct facet *facets;
    size_t facet_count;
    struct stats *stats;
    size_t stats_count;
};

varve_status summaries_open(struct summaries *summaries, const struct plan *plan, varve_error *err);
varve_status summaries_add_segment(struct summaries *summaries, const struct plan *plan,
                                   uint32_t segment, varve_error *err);
/* Copies them into the results. */
varve_status summaries_finish(struct summaries *summaries, uint32_t facet_limit,
                              varve_results *results, varve_error *err);
void summaries_clear(struct summaries *summaries);

static inline bool summaries_read_columns(const struct summaries *summaries)
{
    return summaries->facet_count + summaries->stats_count > 0;
}
