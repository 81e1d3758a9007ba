/* Finds the rows whose vectors are nearest to a query. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/search/plan.h"
#include "libreader/search/results.h"

/* Fills `top`, best first. It is short only if no more rows match. A sparse query adds its counts
 * to `pruning`. */
varve_status near_collect(const struct plan *plan, const struct near_query *query, struct top *top,
                          varve_pruning *pruning, varve_error *err);
/* Gives a row that it found the scores of its vectors, in `arena`. */
varve_status near_name_chunks(const struct plan *plan, const struct near_query *query,
                              const struct top_entry *entry, struct arena *arena,
                              struct hit_chunks *chunks, varve_error *err);
