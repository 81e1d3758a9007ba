#include "libreader/search/branch.h"

#include "libreader/near/near.h"
#include "libreader/search/hit_chunks.h"

/* Ties go to the earlier row here too, so reordering changes no answer. Rows come in any order, so
 * one that only equals the floor may still displace another. */
static void collect_places(struct top *top, struct pass *pass, const struct plan *plan,
                           const uint64_t *allowed, float least)
{
    for (uint32_t from = 0; pass_has_more(pass, from);) {
        float floor = plan->request.exhaustive ? NO_SCORE : top_floor_for_ties(top);
        struct matches matches;
        from = pass_fill(pass, from, GREATER(floor, least), &matches);
        for (uint32_t i = 0; i < matches.count; i++) {
            if (matches.scores[i] < top_floor(top))
                continue;
            uint32_t row = order_item(pass->context.order, matches.rows[i]);
            if (!allowed || bitmap_get(allowed, row))
                top_offer_entry(top, top_entry_of(matches.scores[i], top->arrivals + row,
                                                  pass->context.segment_number, row));
        }
    }
    top->arrivals += pass->context.rows;
}

static void collect_rows(struct top *top, struct pass *pass, const struct plan *plan,
                         const uint64_t *allowed, float least)
{
    for (uint32_t from = 0; pass_has_more(pass, from);) {
        float floor = plan->request.exhaustive ? NO_SCORE : top_floor(top);
        struct matches matches;
        from = pass_fill(pass, from, GREATER(floor, least), &matches);
        top_offer(top, pass->context.segment_number, &matches, allowed);
    }
}

static varve_status collect_best(struct top *top, const struct plan *plan, uint32_t segment,
                                 bool only_exact, varve_error *err)
{
    struct pass pass;
    TRY(pass_start(&pass, plan, segment, err));
    const uint64_t *allowed = pass.context.allowed;
    pass.context.only_exact = only_exact;
    pass_choose_order(&pass, plan);
    pass_open_query(&pass, plan, true);
    (pass.context.order ? collect_places : collect_rows)(
        top, &pass, plan, allowed, only_exact ? (float)plan->exact.score : NO_SCORE);
    return error_copy(err, &pass.error);
}

/* If rows that have every word as it was typed fill the page, no other reading need be opened. That
 * spares a prefix of one letter a pass over a tenth of the index. */
static varve_status try_exact_words(struct top *top, const struct plan *plan, bool *is_full,
                                    varve_error *err)
{
    if (!plan->exact.has_other_readings || plan->request.query || plan->request.exhaustive ||
        plan->exact.most_rows < top->capacity)
        return VARVE_OK;
    for (uint32_t segment = 0; segment < plan->view->segment_count; segment++)
        TRY(collect_best(top, plan, segment, true, err));
    *is_full = top_floor(top) > plan->exact.score;
    if (!*is_full)
        top->count = 0;
    return VARVE_OK;
}

static varve_status rank_text(struct top *top, const struct plan *plan, varve_error *err)
{
    bool is_full = false;
    TRY(try_exact_words(top, plan, &is_full, err));
    for (uint32_t segment = 0; !is_full && plan->scored && segment < plan->view->segment_count;
         segment++)
        TRY(collect_best(top, plan, segment, false, err));
    top_sort(top);
    return VARVE_OK;
}

varve_status branch_rank(struct branch *branch, const struct plan *plan, uint64_t wanted,
                         varve_error *err)
{
    struct top *top = &branch->top;
    TRY(top_open(top, LESSER(wanted, plan->view->live_rows), &plan->scratch->query_arena, err));
    if (top->capacity == 0)
        return VARVE_OK;
    return branch->near ? near_collect(plan, branch->near, top, &branch->pruning, err)
                        : rank_text(top, plan, err);
}

bool branch_has_chunks(const struct branch *branch, const struct plan *plan)
{
    return branch->near ? branch->near->field->multi : plan->chunk_leaves > 0;
}

varve_status branch_name_chunks(const struct branch *branch, const struct plan *plan,
                                const struct top_entry *entries, size_t count, struct arena *arena,
                                struct hit_chunks *chunks, varve_error *err)
{
    if (!branch->near)
        return name_hit_chunks(plan, entries, count, arena, chunks, err);
    for (size_t i = 0; i < count; i++)
        TRY(near_name_chunks(plan, branch->near, &entries[i], arena, &chunks[i], err));
    return VARVE_OK;
}
