/* One segment of a search. */
#pragma once

#include "libreader/search/plan.h"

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

/* As a matcher's `probe`. */
void pass_probe(struct pass *pass, const uint32_t *rows, uint32_t count, float *scores);

/* The cursor lasts as long as the pass. */
varve_status pass_open_column(const struct pass *pass, const struct field *field,
                              struct column_cursor **cursor, varve_error *err);
