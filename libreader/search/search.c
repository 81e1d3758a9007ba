#include "libreader/search/search.h"

#include "io/base/clock.h"
#include "libreader/collect/top.h"
#include "libreader/highlight/highlight.h"
#include "libreader/search/fetch.h"
#include "libreader/search/fusion.h"
#include "libreader/search/notes.h"
#include "libreader/search/sorting.h"
#include "libreader/search/summaries.h"

#define USUAL_BARE_HIT_BYTES 32

struct search {
    struct plan plan;
    struct summaries summaries;
    /* With a sorter, its rows end up in `top` too. */
    struct sorter *sorter;
    struct top top;
    struct branch *branches;
    uint32_t branch_count;
    /* Only with several of those. */
    struct fusion fusion;
    bool text_is_unscored;
    size_t most_hit_bytes;
};

static void search_clear(struct search *search)
{
    summaries_clear(&search->summaries);
}

static uint64_t count_wanted(const varve_request *request)
{
    return request->limit > 0 ? (uint64_t)request->offset + request->limit : 0;
}

static varve_status open_collectors(struct search *search, varve_error *err)
{
    const struct plan *plan = &search->plan;
    const varve_request *request = &plan->request;
    struct arena *arena = &plan->scratch->query_arena;
    if (request->sort && *request->sort) {
        TRY(top_open(&search->top, LESSER(count_wanted(request), plan->view->live_rows), arena,
                     err));
        struct sorter *sorter = ARENA_ARRAY(arena, struct sorter, 1);
        if (!sorter)
            return fail_memory(err);
        TRY(sorter_open(sorter, plan->view->schema, request->sort, search->top.capacity, arena,
                        err));
        search->sorter = search->top.capacity > 0 ? sorter : NULL;
    }
    return summaries_open(&search->summaries, plan, err);
}

/* Rows that score nothing, as all do for "-spam", are in no order that could be called a rank. */
static void drop_unscored(struct search *search)
{
    struct top *top = &search->branches->top;
    bool had_rows = top->count > 0;
    while (top->count > 0 && top_entry_score(&top->entries[top->count - 1]) == 0)
        top->count--;
    search->text_is_unscored = had_rows && top->count == 0;
}

static varve_status rank_branches(struct search *search, varve_error *err)
{
    const struct plan *plan = &search->plan;
    uint32_t count = search->branch_count = plan->has_text + plan->near_count;
    struct branch *branches = search->branches =
        arena_zeroed(&plan->scratch->query_arena, count * sizeof *branches);
    if (!branches)
        return fail_memory(err);
    for (uint32_t i = 0; i < plan->near_count; i++)
        branches[plan->has_text + i].near = &plan->nears[i];
    branches->summaries = plan->near_count == 0 ? &search->summaries : NULL;
    uint64_t wanted = count_wanted(&plan->request);
    if (search->sorter || wanted == 0)
        return VARVE_OK;
    for (uint32_t i = 0; i < count; i++)
        TRY(branch_rank(&branches[i], plan, count > 1 ? fusion_candidates(&plan->request) : wanted,
                        err));
    if (count > 1 && plan->has_text)
        drop_unscored(search);
    search->top = branches->top;
    search->fusion = (struct fusion){.plan = plan, .branches = branches, .branch_count = count};
    return count > 1 ? fusion_rank(&search->fusion, wanted, &search->top, err) : VARVE_OK;
}

static varve_status sort_rows(struct search *search, varve_error *err)
{
    const struct plan *plan = &search->plan;
    for (uint32_t segment = 0; plan->scored && segment < plan->view->segment_count; segment++)
        TRY(sort_segment(search->sorter, plan, segment, err));
    sorter_finish(search->sorter);
    search->top.count = search->sorter->count;
    for (size_t i = 0; i < search->top.count; i++) {
        const struct sorted_row *row = search->sorter->rows[i];
        search->top.entries[i] = top_entry_of(row->score, 0, row->segment, row->row);
    }
    return VARVE_OK;
}

static varve_status run(struct search *search, varve_error *err)
{
    const struct plan *plan = &search->plan;
    TRY(rank_branches(search, err));
    if (search->sorter)
        TRY(sort_rows(search, err));
    return summaries_add_rest(&search->summaries, plan, err);
}

static varve_status fetch_hits(const struct search *search, varve_results *results,
                               varve_error *err)
{
    const struct plan *plan = &search->plan;
    struct projection projection = {plan->request.fields, plan->request.fields != NULL};
    if (results->count > 0)
        buffer_reserve(&results->text, (results->count + 2) * USUAL_BARE_HIT_BYTES);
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

/* There are hits. */
static varve_status explain_hits(const struct search *search, varve_results *results,
                                 varve_error *err)
{
    const struct plan *plan = &search->plan;
    const struct top_entry *entries = search->top.entries + plan->request.offset;
    if (search->branch_count > 1) {
        TRY(fusion_explain(&search->fusion, entries, results, err));
    } else if (branch_has_chunks(search->branches, plan)) {
        results->chunks = ARENA_ARRAY(&results->arena, struct hit_chunks, results->count);
        if (!results->chunks)
            return fail_memory(err);
        TRY(branch_name_chunks(search->branches, plan, entries, results->count, &results->arena,
                               results->chunks, err));
    }
    return plan->request.highlight
               ? highlight_hits(plan, entries, search->most_hit_bytes, results, err)
               : VARVE_OK;
}

static varve_status report_pruning(const struct search *search, varve_results *results,
                                   varve_error *err)
{
    for (const struct branch *branch = search->branches;
         branch < search->branches + search->branch_count; branch++) {
        if (!branch->near || branch->near->field->type != FIELD_SPARSE)
            continue;
        if (!results->pruning)
            results->pruning = ARENA_ARRAY(&results->arena, varve_pruning, search->branch_count);
        varve_pruning pruning = branch->pruning;
        pruning.field = (const char *)arena_copy(&results->arena, branch->near->field->name).data;
        if (!results->pruning || !pruning.field)
            return fail_memory(err);
        results->pruning[results->pruning_count++] = pruning;
    }
    return VARVE_OK;
}

/* Whether a branch may have had more documents to give than a fusion took from it. */
static bool lacks_candidates(const struct search *search)
{
    const varve_request *request = &search->plan.request;
    if (search->branch_count < 2 ||
        search->top.count >= LESSER(count_wanted(request), search->plan.view->live_rows))
        return false;
    for (uint32_t i = 0; i < search->branch_count; i++)
        if (search->branches[i].top.count == fusion_candidates(request))
            return true;
    return false;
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

    TRY(fusion_check(&search.plan.request, err));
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
    if (count > 0)
        TRY(explain_hits(&search, results, err));
    TRY(report_pruning(&search, results, err));
    if (search.text_is_unscored)
        TRY(note_unscored_text(results, err));
    if (lacks_candidates(&search))
        TRY(note_few_candidates(fusion_candidates(request), results, err));
    if (search.top.count == 0 && request->limit > 0)
        TRY(note_causes(&search.plan, results, err));
    TRY(summaries_finish(&search.summaries, request->facet_limit, results, err));
    results->took_us = monotonic_us() - started_us;
    *out = TAKE(results);
    return VARVE_OK;
}
