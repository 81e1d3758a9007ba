/* Gives each hit its highlights: for each stored text value that has matches, their ranges and a
 * snippet. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/search/plan.h"
#include "libreader/search/results.h"

/* `entries` are the hits', in order. */
varve_status highlight_hits(const struct plan *plan, const struct top_entry *entries,
                            size_t most_bytes, varve_results *results, varve_error *err);
