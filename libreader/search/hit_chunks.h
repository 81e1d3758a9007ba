/* Tells each hit which of its chunks matched. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/search/plan.h"
#include "libreader/search/results.h"

/* `entries` has one for each of the results' hits. */
varve_status name_hit_chunks(const struct plan *plan, const struct top_entry *entries,
                             varve_results *results, varve_error *err);
