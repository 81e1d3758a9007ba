#include "libreader/match/matcher.h"
#include "libreader/match/orders.h"

static matcher_maker *const matcher_makers[QUERY_KIND_COUNT] = {
    [QUERY_ALL] = all_matcher_new,
    [QUERY_HAS_TEXT] = has_text_matcher_new,
    [QUERY_HAS_VECTOR] = has_vector_matcher_new,
    [QUERY_SPARSE] = sparse_matcher_new,
    [QUERY_TERM] = term_matcher_new,
    [QUERY_PHRASE] = phrase_matcher_new,
    [QUERY_PREFIX] = prefix_matcher_new,
    [QUERY_VARIANTS] = variants_matcher_new,
    [QUERY_TIERS] = tiers_matcher_new,
    [QUERY_COLUMN] = column_matcher_new,
    [QUERY_BOOLEAN] = boolean_matcher_new,
};

struct matcher *matcher_new(struct match_context *context, const struct query *query, bool scored)
{
    if (match_must_end(context))
        return NULL;
    scored &= query->bm25.weight > 0;
    const struct order *order = NULL;
    if (context->segment->has_text_order && query_is_in_other_order(context, query, &order))
        return translator_new(context, order, query, scored);
    return (query_matches_chunks(query) ? chunked_matcher_new
                                        : matcher_makers[query->kind])(context, query, scored);
}

struct matcher *chunk_matcher_new(struct match_context *context, const struct query *query,
                                  bool scored)
{
    const struct section *section =
        segment_section(context->segment, query->field, REPRESENTATION_TEXT);
    struct match_context *within = section ? match_allocate(context, sizeof *within) : NULL;
    if (!within)
        return NULL;
    *within = *context;
    within->rows = text_section_of(section)->rows;
    within->allowed = NULL;
    return matcher_makers[query->kind](within, query, scored);
}

uint32_t horizon_at_end(struct matcher *matcher, uint32_t from)
{
    (void)from;
    return matcher->context->rows;
}

void *match_allocate(struct match_context *context, size_t size)
{
    void *memory = arena_alloc(context->arena, size);
    if (!memory)
        (void)fail_memory(context->error);
    return memory;
}
