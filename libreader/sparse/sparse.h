/* Finds the rows whose sparse vectors have the greatest dot product with a query. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/near/parts.h"

/* Fills `top`, best first, and adds to the counts of `pruning`. */
varve_status sparse_collect(const struct near_search *search, struct top *top,
                            varve_pruning *pruning, varve_error *err);
/* Appends a struct scored_chunk for each of the row's vectors that matches. */
varve_status sparse_score_chunks(const struct plan *plan, const struct near_query *query,
                                 const struct top_entry *entry, struct buffer *found,
                                 varve_error *err);
