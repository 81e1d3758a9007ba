#include "libreader/search/search.h"

#include "io/base/clock.h"
#include "libreader/collect/sorter.h"
#include "libreader/collect/top.h"
#include "libreader/highlight/highlight.h"
#include "libreader/near/near.h"
#include "libreader/search/fetch.h"
#include "libreader/search/hit_chunks.h"
#include "libreader/search/notes.h"
#include "libreader/search/summaries.h"

struct search {
    struct plan plan;
    struct summaries summaries;
    /* With a sorter, its rows end up in `top` too. */
    struct sorter *sorter;
    struct top top;
    size_t most_hit_bytes;
};

static void search_clear(struct search *search)
{
    summaries_clear(&search->summaries);
}

static varve_status open_collectors(struct search *search, varve_error *err)
{
    const struct plan *plan = &search->plan;
    const varve_request *request = &plan->request;
    struct arena *arena = &plan->scratch->query_arena;
    uint64_t wanted = request->limit > 0 ? (uint64_t)request->offset + request->limit : 0;
    search->top.capacity = LESSER(wanted, plan->view->live_rows);
    search->top.entries = ARENA_ARRAY(arena, struct top_entry, search->top.capacity);
    if (!search->top.entries)
        return fail_memory(err);
    if (request->sort && *request->sort) {
        struct sorter *sorter = ARENA_ARRAY(arena, struct sorter, 1);
        if (!sorter)
            return fail_memory(err);
        TRY(sorter_open(sorter, plan->view->schema, request->sort, search->top.capacity, arena,
                        err));
        search->sorter = search->top.capacity > 0 ? sorter : NULL;
    }
    return summaries_open(&search->summaries, plan, err);
}

static varve_status collect_best(struct search *search, uint32_t segment, bool only_exact,
                                 varve_error *err)
{
    struct pass pass;
    TRY(pass_start(&pass, &search->plan, segment, err));
    pass.context.only_exact = only_exact;
    pass_open_query(&pass, &search->plan, true);
    float least = only_exact ? (float)search->plan.exact.score : NO_SCORE;
    for (uint32_t from = 0; pass_has_more(&pass, from);) {
        float floor = search->plan.request.exhaustive ? NO_SCORE : top_floor(&search->top);
        struct matches matches;
        from = pass_fill(&pass, from, GREATER(floor, least), &matches);
        top_offer(&search->top, segment, &matches, pass.context.allowed);
    }
    return error_copy(err, &pass.error);
}

static varve_status visit_window(void *context, const struct match_window *window, varve_error *err)
{
    struct search *search = context;
    if (search->sorter)
        TRY(sorter_visit(search->sorter, window, err));
    return summaries_visit(&search->summaries, window, err);
}

/* A pass of its own, so that the best rows can still be found by pruning. */
static varve_status visit_all(struct search *search, uint32_t segment, varve_error *err)
{
    struct pass pass;
    TRY(pass_start(&pass, &search->plan, segment, err));
    const struct query *query = search->plan.unscored;
    bool only_counts = !search->sorter && !summaries_read_columns(&search->summaries);
    bool is_counted =
        query->kind == QUERY_ALL || (query->kind == QUERY_TERM && !query_matches_chunks(query));
    if (only_counts && !pass.context.allowed && is_counted) {
        search->summaries.total += query->kind == QUERY_TERM ? query->terms[0].found[segment].rows
                                                             : pass.context.segment->rows;
        return VARVE_OK;
    }
    if (search->sorter)
        TRY(sorter_enter(search->sorter, &pass, err));
    TRY(summaries_enter(&search->summaries, &pass, err));
    return pass_scan(&pass, &search->plan, search->sorter != NULL, visit_window, search, err);
}

static void order_hits(struct search *search)
{
    if (!search->sorter) {
        top_sort(&search->top);
        return;
    }
    sorter_finish(search->sorter);
    search->top.count = search->sorter->count;
    for (size_t i = 0; i < search->top.count; i++) {
        const struct sorted_row *row = search->sorter->rows[i];
        search->top.entries[i] = top_entry_of(row->score, 0, row->segment, row->row);
    }
}

/* If rows that have every word as it was typed fill the page, no other reading need be opened. That
 * spares a prefix of one letter a pass over a tenth of the index. */
static varve_status try_exact_words(struct search *search, bool *is_full, varve_error *err)
{
    const struct plan *plan = &search->plan;
    if (!plan->exact.has_other_readings || plan->request.query || plan->request.exhaustive ||
        plan->exact.most_rows < search->top.capacity)
        return VARVE_OK;
    for (uint32_t segment = 0; segment < plan->view->segment_count; segment++)
        TRY(collect_best(search, segment, true, err));
    *is_full = top_floor(&search->top) > plan->exact.score;
    if (!*is_full)
        search->top.count = 0;
    return VARVE_OK;
}

static varve_status run(struct search *search, varve_error *err)
{
    const struct plan *plan = &search->plan;
    bool visits_all =
        search->sorter || plan->request.count || summaries_read_columns(&search->summaries);
    bool is_full = search->top.capacity == 0 || search->sorter;
    if (!is_full && plan->near) {
        TRY(near_collect(plan, &search->top, err));
        is_full = true;
    }
    if (!is_full)
        TRY(try_exact_words(search, &is_full, err));
    for (uint32_t segment = 0; plan->scored && segment < plan->view->segment_count; segment++) {
        if (!is_full)
            TRY(collect_best(search, segment, false, err));
        if (visits_all)
            TRY(visit_all(search, segment, err));
    }
    if (!plan->near)
        order_hits(search);
    return VARVE_OK;
}

static varve_status fetch_hits(const struct search *search, varve_results *results,
                               varve_error *err)
{
    const struct plan *plan = &search->plan;
    struct projection projection = {plan->request.fields, plan->request.fields != NULL};
    for (size_t i = 0; i < results->count; i++) {
        const struct top_entry *entry = &search->top.entries[plan->request.offset + i];
        TRY(deadline_check(&plan->deadline, err));
        if (results->text.size > search->most_hit_bytes)
            return fail(err, VARVE_LIMIT,
                        "the hits take more than the limit of %zu MiB; ask for fewer, or for fewer "
                        "\"fields\"",
                        search->most_hit_bytes / MIB);
        results->hits[i].score = top_entry_score(entry);
        TRY(fetch_hit(&plan->scratch->documents, plan->view->segments[entry->segment], entry->row,
                      projection, &results->text, &results->hits[i], err));
    }
    const char *text = (const char *)results->text.data;
    for (size_t i = 0; i < results->count; i++)
        text = hit_point_at(&results->hits[i], text);
    return VARVE_OK;
}

varve_status search_view(const struct view *view, const varve_request *given,
                         const struct search_allowance *allowance, struct scratch *scratch,
                         varve_results **out, varve_error *err)
{
    uint64_t started_us = monotonic_us();
    SCOPED(search) search = {0};
    TRY(plan_open(&search.plan, view, given, allowance ? &allowance->deadline : NULL, scratch,
                  err));
    search.most_hit_bytes = allowance ? allowance->most_hit_bytes : SIZE_MAX;

    TRY(open_collectors(&search, err));
    TRY(run(&search, err));

    const varve_request *request = &search.plan.request;
    size_t count = search.top.count - LESSER(search.top.count, request->offset);
    AUTO(varve_results) *results = malloc(sizeof *results + count * sizeof(varve_hit));
    if (!results)
        return fail_memory(err);
    *results = (varve_results){.generation = view->generation,
                               .counted = request->count,
                               .total = request->count ? search.summaries.total : 0,
                               .count = count};
    TRY(fetch_hits(&search, results, err));
    if (count > 0 && search.plan.chunk_leaves > 0)
        TRY(name_hit_chunks(&search.plan, search.top.entries + request->offset, results, err));
    if (count > 0 && search.plan.near && search.plan.near->field->multi)
        TRY(near_name_chunks(&search.plan, search.top.entries + request->offset, results, err));
    if (count > 0 && request->highlight)
        TRY(highlight_hits(&search.plan, search.top.entries + request->offset,
                           search.most_hit_bytes, results, err));
    if (search.top.count == 0 && request->limit > 0)
        TRY(note_causes(&search.plan, results, err));
    TRY(summaries_finish(&search.summaries, request->facet_limit, results, err));
    results->took_us = monotonic_us() - started_us;
    *out = TAKE(results);
    return VARVE_OK;
}
