/* Looks a query's terms up in every segment, and gives each leaf its BM25 constants. Statistics
 * count dead rows too, until a compaction drops them. */
#pragma once

#include "libreader/query/query.h"
#include "libreader/view/view.h"

/* Of search-box text with prefixes or typos. */
struct exact_words {
    bool has_other_readings;
    /* A row scores more than this only if it has every word as it was typed. */
    double score;
    /* About how many rows can. */
    uint64_t most_rows;
};

varve_status query_weigh(struct query *query, const struct view *view, struct arena *arena,
                         struct exact_words *exact, varve_error *err);
