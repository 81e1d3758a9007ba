/* A request's text, query and filters as one query, and the rows of a segment that match it. */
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

/* One segment of a search. */
struct pass {
    struct match_context context;

    /* Both are set by pass_open_query. The second is NULL where the first has the final scores. */
    struct matcher *matcher;
    struct chunk_scorer *chunk_scorer;
    varve_error error;
};

/* Ends what any earlier pass allocated. */
varve_status pass_start(struct pass *pass, const struct plan *plan, uint32_t segment,
                        varve_error *err);

/* Lets the pass give places in the context's order, not rows, and some that are not allowed. */
void pass_choose_order(struct pass *pass, const struct plan *plan);
void pass_open_query(struct pass *pass, const struct plan *plan, bool scored);

/* Whether the pass may find a match from this row on. Any failure is left in its error. */
static inline bool pass_has_more(const struct pass *pass, uint32_t from)
{
    return pass->matcher && from < pass->context.rows && !match_failed(&pass->context);
}

/* As a matcher's `fill`, but some of the scores may not pass `floor`. */
uint32_t pass_fill(struct pass *pass, uint32_t from, float floor, struct matches *out);

/* The cursor lasts as long as the pass. */
varve_status pass_open_column(const struct pass *pass, const struct field *field,
                              struct column_cursor **cursor, varve_error *err);

struct match_window {
    uint32_t segment;
    uint32_t number;
    uint64_t bits[WINDOW_WORDS];
    /* Only in a scored scan. */
    float scores[WINDOW_ROWS];
};

typedef varve_status window_visitor(void *context, const struct match_window *window,
                                    varve_error *err);

/* Visits, in order, each window that has a match. */
varve_status pass_scan(struct pass *pass, const struct plan *plan, bool scored,
                       window_visitor *visit, void *context, varve_error *err);

/* A bitmap of the segment's rows that match `plan->unscored`. */
varve_status select_in_segment(const struct plan *plan, uint32_t segment, struct arena *arena,
                               uint64_t **bitmap, varve_error *err);

/* For each segment, a bitmap of the rows that match. */
struct selection {
    /* The caller may set this: all that the request reads must then pass its checksums. */
    bool checks_inputs;
    uint64_t **bitmaps;
    struct arena arena;
};

varve_status select_rows(const struct view *view, const varve_request *request,
                         const struct deadline *deadline, struct scratch *scratch,
                         struct selection *selection, varve_error *err);

static inline void selection_clear(struct selection *selection)
{
    arena_clear(&selection->arena);
}
