#include "libreader/search/plan.h"

#include <unistr.h>

#include "io/base/options.h"
#include "libreader/query/columns.h"
#include "libreader/query/weigh.h"

static varve_status measure_text(const char *given, const char *subject, struct bytes *text,
                                 varve_error *err)
{
    *text = given ? bytes_at(given, strnlen(given, MAX_QUERY_BYTES + 1)) : bytes_of("");
    if (text->size > MAX_QUERY_BYTES)
        return fail(err, VARVE_LIMIT, "the %s is longer than the limit of %zu bytes", subject,
                    MAX_QUERY_BYTES);
    return VARVE_OK;
}

static varve_status parse_strictly(struct query_builder *builder, const char *given, bool is_filter,
                                   struct query **query, varve_error *err)
{
    const char *subject = is_filter ? "filter" : "query";
    struct bytes text;
    TRY(measure_text(given, subject, &text, err));
    const uint8_t *bad = u8_check(text.data, text.size);
    if (bad)
        return fail(err, VARVE_BAD_QUERY, "%s: position %zu: this is not UTF-8", subject,
                    u8_mbsnlen(text.data, (size_t)(bad - text.data)) + 1);
    if (leading_space(text) == text.size)
        return fail(err, VARVE_BAD_QUERY, "%s: position 1: it is empty; * matches everything",
                    subject);
    *query = query_from_language(builder, is_filter, text);
    return VARVE_OK;
}

static varve_status parse_main(struct query_builder *builder, const varve_request *request,
                               struct query **query, varve_error *err)
{
    if (request->text && *request->text && request->query)
        return fail(err, VARVE_INVALID, "a request has \"text\" or \"query\", not both");
    if (request->query && (request->prefix || request->typos))
        return fail(
            err, VARVE_INVALID,
            "\"prefix\" and \"typos\" are for \"text\"; in a \"query\", write fox* or fox~1");
    if (request->query)
        return parse_strictly(builder, request->query, false, query, err);
    struct bytes text;
    TRY(measure_text(request->text, "query", &text, err));
    *query = query_from_search_box(builder, text, request);
    return VARVE_OK;
}

/* A part with no word in it matches nothing, and is never merely left out. */
static void require(struct query_builder *builder, struct query *whole, struct query *part)
{
    query_add(whole, part ? part : query_new(builder, QUERY_BOOLEAN), OCCUR_MUST);
}

static varve_status add_filters(struct plan *plan, struct query_builder *builder, varve_error *err)
{
    const varve_request *request = &plan->request;
    struct query *filters = query_new(builder, QUERY_BOOLEAN);
    if (request->filter) {
        struct query *parsed = NULL;
        TRY(parse_strictly(builder, request->filter, true, &parsed, err));
        require(builder, filters, parsed);
    }
    if (request->filter_tree)
        require(builder, filters, query_from_tree(builder, request->filter_tree));
    struct query *both = query_new(builder, QUERY_BOOLEAN);
    bool matches_all = plan->scored && plan->scored->kind == QUERY_ALL;
    require(builder, both, plan->scored);
    require(builder, both, filters);
    TRY(error_copy(err, &builder->error));
    filters->boost = 0;
    plan->filters = filters;
    plan->scored = both;
    plan->unscored = matches_all ? filters : both;
    return VARVE_OK;
}

static bool gives_text(const varve_request *request)
{
    struct bytes text = request->text
                            ? bytes_at(request->text, strnlen(request->text, MAX_QUERY_BYTES + 1))
                            : bytes_of("");
    return request->query || text.size > MAX_QUERY_BYTES || leading_space(text) < text.size;
}

/* The rows that any `near` ranks. */
static struct query *match_nears(const struct plan *plan, struct query_builder *builder)
{
    struct query *any = query_new(builder, QUERY_BOOLEAN);
    for (const struct near_query *near = plan->nears; near < plan->nears + plan->near_count;
         near++) {
        struct query *leaf = query_has_value(builder, near->field);
        if (leaf && near->field->type == FIELD_SPARSE) {
            leaf->kind = QUERY_SPARSE;
            leaf->sparse = &near->sparse;
        }
        query_add(any, leaf, OCCUR_SHOULD);
    }
    return query_close(builder, any);
}

/* A node has one parent, but its children may be shared. */
static struct query *copy_node(struct query_builder *builder, const struct query *query)
{
    struct query *copy = query ? query_new(builder, query->kind) : NULL;
    if (copy) {
        *copy = *query;
        copy->next = NULL;
    }
    return copy;
}

static varve_status add_nears_to_text(struct plan *plan, struct query_builder *builder,
                                      const struct query *text, varve_error *err)
{
    struct query *any = query_new(builder, QUERY_BOOLEAN);
    query_add(any, copy_node(builder, text), OCCUR_SHOULD);
    query_add(any, match_nears(plan, builder), OCCUR_SHOULD);
    plan->unscored = query_new(builder, QUERY_BOOLEAN);
    query_add(plan->unscored, any, OCCUR_MUST);
    query_add(plan->unscored, copy_node(builder, plan->filters), OCCUR_MUST);
    return error_copy(err, &builder->error);
}

static varve_status build_queries(struct plan *plan, struct query_builder *builder,
                                  varve_error *err)
{
    struct query *main = NULL;
    if (plan->has_text)
        TRY(parse_main(builder, &plan->request, &main, err));
    /* Like no text at all, * ranks nothing. */
    if (plan->near_count > 0 && main && main->kind == QUERY_ALL)
        plan->has_text = false;
    if (!plan->has_text)
        main = match_nears(plan, builder);
    TRY(error_copy(err, &builder->error));
    plan->scored = main;
    plan->unscored = main;
    if (plan->request.filter || plan->request.filter_tree)
        TRY(add_filters(plan, builder, err));
    if (plan->scored) {
        TRY(query_weigh(plan->scored, plan->view, builder->arena, &plan->exact, err));
        plan->chunk_leaves = query_count_chunk_leaves(plan->scored);
    }
    return plan->has_text && plan->near_count > 0 ? add_nears_to_text(plan, builder, main, err)
                                                  : VARVE_OK;
}

varve_status plan_open(struct plan *plan, const struct view *view, const varve_request *request,
                       const struct deadline *deadline, struct scratch *scratch, varve_error *err)
{
    *plan = (struct plan){.view = view, .scratch = scratch};
    TRY(options_copy(&plan->request, sizeof plan->request, request, err));
    if (deadline)
        plan->deadline = *deadline;
    else if (plan->request.timeout_ms > 0)
        plan->deadline =
            (struct deadline){.timeout_ms = plan->request.timeout_ms, .started_us = monotonic_us()};
    SCOPED(query_builder) builder;
    TRY(query_builder_open(&builder, &scratch->query_arena, view, plan->request.search_fields,
                           err));
    builder.deadline = plan->deadline;
    TRY(near_queries_open(&plan->request, view->schema, &scratch->query_arena, &plan->nears,
                          &plan->near_count, err));
    plan->has_text = plan->near_count == 0 || gives_text(&plan->request);
    if (plan->near_count > 0) {
        plan->passing =
            arena_zeroed(&scratch->query_arena, view->segment_count * sizeof *plan->passing);
        if (!plan->passing)
            return fail_memory(err);
    }
    return build_queries(plan, &builder, err);
}

struct match_context plan_context(const struct plan *plan, uint32_t segment, varve_error *error)
{
    const struct segment_state *state = plan->view->segments[segment];
    return (struct match_context){
        .arena = &plan->scratch->segment_arena,
        .state = state,
        .segment = state->segment,
        .segment_number = segment,
        .rows = state->entry.rows,
        .positions = &plan->scratch->positions,
        .error = error,
        .deadline = plan->deadline,
    };
}
