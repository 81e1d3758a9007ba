/* Looks a query's terms up in every segment, and gives each leaf its BM25 constants. Statistics
 * count dead rows too, until a compaction drops them. */
#pragma once

#include "libreader/query/query.h"
#include "libreader/view/view.h"

varve_status query_weigh(struct query *query, const struct view *view, struct arena *arena,
                         varve_error *err);
