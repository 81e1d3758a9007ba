#include "libreader/search/search.h"

#include <unistr.h>

#include "io/base/clock.h"
#include "io/base/options.h"
#include "libreader/query/weigh.h"
#include "libreader/search/fetch.h"
#include "libreader/search/results.h"
#include "libreader/search/top.h"

struct search {
    const struct view *view;
    struct scratch *scratch;
    varve_request request;
    /* NULL if nothing can match. */
    struct query *query;
    struct top top;
    uint64_t total;
};

static varve_status check_text(const varve_request *request, struct bytes text, varve_error *err)
{
    if (request->text && *request->text && request->query)
        return fail(err, VARVE_INVALID, "a request has \"text\" or \"query\", not both");
    if (text.size > MAX_QUERY_BYTES)
        return fail(err, VARVE_LIMIT, "the query is longer than the limit of %zu bytes",
                    MAX_QUERY_BYTES);
    /* In a search box, such bytes merely end a word. */
    const uint8_t *bad = request->query ? u8_check(text.data, text.size) : NULL;
    if (bad)
        return fail(err, VARVE_BAD_QUERY, "query: position %zu: this is not UTF-8",
                    u8_mbsnlen(text.data, (size_t)(bad - text.data)) + 1);
    return VARVE_OK;
}

static varve_status prepare_query(struct search *search, varve_error *err)
{
    const varve_request *request = &search->request;
    const char *given = request->query ? request->query : request->text;
    struct bytes text = given ? bytes_at(given, strnlen(given, MAX_QUERY_BYTES + 1)) : bytes_of("");
    TRY(check_text(request, text, err));
    struct arena *arena = &search->scratch->query_arena;
    SCOPED(query_builder) builder;
    TRY(query_builder_open(&builder, arena, search->view->schema, request->search_fields, err));
    if (request->query)
        search->query = query_from_language(&builder, text);
    else
        search->query = query_from_search_box(&builder, text, request->plain, request->match_all);
    TRY(error_copy(err, &builder.error));
    return search->query ? query_weigh(search->query, search->view, arena, err) : VARVE_OK;
}

static uint64_t count_live(const struct matches *matches, const uint64_t *live)
{
    if (!live)
        return matches->count;
    uint64_t count = 0;
    for (uint32_t i = 0; i < matches->count; i++)
        count += bitmap_get(live, matches->rows[i]);
    return count;
}

static void collect_best(struct search *search, struct match_context *context, const uint64_t *live)
{
    struct matcher *matcher = matcher_new(context, search->query, true);
    uint32_t rows = context->segment->rows;
    for (uint32_t from = 0; matcher && from < rows && !match_failed(context);) {
        float floor = search->request.exhaustive ? NO_SCORE : top_floor(&search->top);
        struct matches matches;
        from = matcher->ops->fill(matcher, from, rows, floor, &matches);
        top_offer(&search->top, context->segment_number, &matches, live);
    }
}

/* A pass of its own, so that the best rows can still be found by pruning. */
static uint64_t count_matches(const struct query *query, struct match_context *context,
                              const uint64_t *live)
{
    if (query->kind == QUERY_TERM && !live)
        return query->terms[0].found[context->segment_number].rows;
    struct matcher *matcher = matcher_new(context, query, false);
    uint32_t rows = context->segment->rows;
    uint64_t count = 0;
    for (uint32_t from = 0; matcher && from < rows && !match_failed(context);) {
        struct matches matches;
        from = matcher->ops->fill(matcher, from, rows, NO_SCORE, &matches);
        count += count_live(&matches, live);
    }
    return count;
}

static varve_status search_segment(struct search *search, uint32_t number, varve_error *err)
{
    struct segment_state *state = search->view->segments[number];
    const uint64_t *live = NULL;
    TRY(segment_state_live_rows(state, &live, err));
    varve_error error;
    error.status = VARVE_OK;
    struct scratch *scratch = search->scratch;
    struct match_context context = {&scratch->segment_arena, state->segment, number,
                                    &scratch->positions, &error};
    if (search->top.capacity > 0)
        collect_best(search, &context, live);
    arena_reset(context.arena);
    if (search->request.count && search->query->kind == QUERY_ALL)
        search->total += state->entry.rows - state->entry.deleted_rows;
    else if (search->request.count)
        search->total += count_matches(search->query, &context, live);
    arena_reset(context.arena);
    return error_copy(err, &error);
}

static varve_status find_best(struct search *search, varve_error *err)
{
    uint64_t wanted =
        search->request.limit > 0 ? (uint64_t)search->request.offset + search->request.limit : 0;
    search->top.capacity = LESSER(wanted, search->view->live_rows);
    search->top.entries =
        ARENA_ARRAY(&search->scratch->query_arena, struct top_entry, search->top.capacity);
    if (!search->top.entries)
        return fail_memory(err);
    for (uint32_t number = 0; search->query && number < search->view->segment_count; number++)
        TRY(search_segment(search, number, err));
    top_sort(&search->top);
    return VARVE_OK;
}

static varve_status fetch_hits(const struct search *search, varve_results *results,
                               varve_error *err)
{
    for (size_t i = 0; i < results->count; i++) {
        const struct top_entry *entry = &search->top.entries[search->request.offset + i];
        results->hits[i].score = top_entry_score(entry);
        TRY(fetch_hit(&search->scratch->store, search->view->segments[entry->segment]->segment,
                      entry->row, search->request.fields, &results->text, &results->hits[i], err));
    }
    const char *text = (const char *)results->text.data;
    for (size_t i = 0; i < results->count; i++)
        text = hit_point_at(&results->hits[i], text);
    return VARVE_OK;
}

varve_status search_view(const struct view *view, const varve_request *request,
                         struct scratch *scratch, varve_results **out, varve_error *err)
{
    uint64_t started_us = monotonic_us();
    struct search search = {.view = view, .scratch = scratch};
    TRY(options_copy(&search.request, sizeof search.request, request, err));
    TRY(prepare_query(&search, err));
    TRY(find_best(&search, err));

    size_t count = search.top.count - LESSER(search.top.count, search.request.offset);
    AUTO(varve_results) *results = malloc(sizeof *results + count * sizeof(varve_hit));
    if (!results)
        return fail_memory(err);
    *results = (varve_results){.generation = view->generation,
                               .counted = search.request.count,
                               .total = search.total,
                               .count = count};
    TRY(fetch_hits(&search, results, err));
    results->took_us = monotonic_us() - started_us;
    *out = TAKE(results);
    return VARVE_OK;
}
