#include "libreader/search/pass.h"

#include "libreader/match/orders.h"

/* Under a deadline, a matcher goes no further than this without a look at the clock. */
#define ROWS_BETWEEN_LOOKS WINDOW_ROWS

varve_status pass_start(struct pass *pass, const struct plan *plan, uint32_t segment,
                        varve_error *err)
{
    arena_reset(&plan->scratch->segment_arena);
    pass->context = plan_context(plan, segment, &pass->error);
    pass->error.status = VARVE_OK;
    return (plan->request.soft_deleted ? segment_state_live_rows : segment_state_visible_rows)(
        plan->view->segments[segment], &pass->context.allowed, err);
}

void pass_choose_order(struct pass *pass, const struct plan *plan)
{
    pass->context.order = query_main_order(&pass->context, plan->scored);
    if (pass->context.order)
        pass->context.allowed = NULL;
}

void pass_open_query(struct pass *pass, const struct plan *plan, bool scored)
{
    pass->matcher = matcher_new(&pass->context, scored ? plan->scored : plan->unscored, scored);
    bool needs_scorer = pass->matcher && scored && plan->chunk_leaves > 1;
    pass->chunk_scorer = needs_scorer ? chunk_scorer_new(&pass->context, plan->scored) : NULL;
}

static void score_chunks(struct pass *pass, const uint32_t *rows, uint32_t count, float *scores)
{
    for (uint32_t i = 0; pass->chunk_scorer && i < count; i++) {
        if (scores[i] < 0 || (pass->context.allowed && !bitmap_get(pass->context.allowed, rows[i])))
            continue;
        float score = chunk_scorer_score(pass->chunk_scorer, rows[i], NULL);
        /* Rounding must not lift a score over the bound by which others were pruned. */
        scores[i] = LESSER(scores[i], score);
    }
}

uint32_t pass_fill(struct pass *pass, uint32_t from, float floor, struct matches *out)
{
    uint32_t until = pass->context.rows;
    if (pass->context.deadline.timeout_ms > 0) {
        until = LESSER(until, round_up(from + 1, ROWS_BETWEEN_LOOKS));
        deadline_check(&pass->context.deadline, &pass->error);
    }
    uint32_t next = pass->matcher->ops->fill(pass->matcher, from, until, floor, out);
    score_chunks(pass, out->rows, out->count, out->scores);
    return next;
}

void pass_probe(struct pass *pass, const uint32_t *rows, uint32_t count, float *scores)
{
    pass->matcher->ops->probe(pass->matcher, rows, count, scores);
    score_chunks(pass, rows, count, scores);
}

varve_status pass_open_column(const struct pass *pass, const struct field *field,
                              struct column_cursor **cursor, varve_error *err)
{
    struct column_source source = segment_state_column(pass->context.state, field);
    *cursor = column_cursor_new(pass->context.arena, &source);
    return *cursor ? VARVE_OK : fail_memory(err);
}
