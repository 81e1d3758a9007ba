/* A request's text, query and filters as one query. */
#pragma once

#include <varve/reader.h>

#include "libreader/match/chunk_scorer.h"
#include "libreader/match/matcher.h"
#include "libreader/near/query.h"
#include "libreader/query/weigh.h"
#include "libreader/search/scratch.h"

struct plan {
    const struct view *view;
    struct scratch *scratch;
    varve_request request;
    struct deadline deadline;
    /* NULL if nothing can match. The first is the text or query, if there is one, under the
     * filters. The second matches every row that any branch does, and may be quicker. */
    struct query *scored;
    struct query *unscored;
    /* Unless NULL, the part of those that the filters make up. */
    struct query *filters;
    /* The branches that rank: the text or query, which only a `near` can take the place of, and
     * each `near`. */
    bool has_text;
    const struct near_query *nears;
    uint32_t near_count;
    /* With a `near` and filters: for each segment, the rows that pass them, once that is known. */
    uint64_t **passing;
    /* How many leaves score chunks. */
    uint32_t chunk_leaves;
    struct exact_words exact;
};

/* Unless NULL, `deadline` takes the place of the request's own timeout. */
varve_status plan_open(struct plan *plan, const struct view *view, const varve_request *request,
                       const struct deadline *deadline, struct scratch *scratch, varve_error *err);

/* For matchers in the scratch's arena for segments. It allows every row. */
struct match_context plan_context(const struct plan *plan, uint32_t segment, varve_error *error);
