/* Finds the rows whose vectors are nearest to a query. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/search/plan.h"
#include "libreader/search/results.h"

/* Fills `top`, best first. It is short only if no more rows match. */
varve_status near_collect(const struct plan *plan, struct top *top, varve_error *err);

/* Gives each hit the scores of its vectors. `entries` are the hits'. */
varve_status near_name_chunks(const struct plan *plan, const struct top_entry *entries,
                              varve_results *results, varve_error *err);
