/* What a request asks about all of its matches: their number, facets and stats. */
#pragma once

#include "libreader/collect/facet.h"
#include "libreader/collect/stats.h"
#include "libreader/search/results.h"
#include "libreader/search/scan.h"

struct summaries {
    uint64_t total;
    struct facet *facets;
    size_t facet_count;
    struct stats *stats;
    size_t stats_count;
    /* For each segment, whether it has been added. NULL if nothing is asked. */
    bool *is_added;
};

varve_status summaries_open(struct summaries *summaries, const struct plan *plan, varve_error *err);
/* Adds the segments that have not been, each in a pass of its own. */
varve_status summaries_add_rest(struct summaries *summaries, const struct plan *plan,
                                varve_error *err);

/* Where few rows match, a second pass costs more than pruning saves. So these let a pass that
 * ranks, and whose query is open, show them every allowed match. */
bool summaries_would_join(const struct summaries *summaries, const struct pass *pass);
varve_status summaries_enter(struct summaries *summaries, const struct pass *pass,
                             varve_error *err);
list_visitor summaries_visit;
varve_status summaries_leave(struct summaries *summaries, varve_error *err);

/* Copies them into the results. */
varve_status summaries_finish(struct summaries *summaries, uint32_t facet_limit,
                              varve_results *results, varve_error *err);
void summaries_clear(struct summaries *summaries);

static inline bool summaries_read_columns(const struct summaries *summaries)
{
    return summaries->facet_count + summaries->stats_count > 0;
}
