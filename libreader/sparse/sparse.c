#include "libreader/sparse/sparse.h"

#include "libreader/match/chunk_scorer.h"
#include "libreader/sparse/parts.h"

/* With fewer than one row in so many allowed, it is quicker to look each one up. */
#define ROWS_PER_LOOKUP 256

static void prune_in_order(struct sparse_search *search, const struct sparse_part *part)
{
    struct records *records = part->records;
    for (uint32_t from = 0; from < records->context.rows && !match_must_end(&records->context);) {
        struct matches found;
        from = records->matcher->ops->fill(records->matcher, from, records->context.rows,
                                           top_floor(search->top), &found);
        sparse_part_offer(search, part, &found);
    }
}

static varve_status collect_part(struct sparse_search *search, const struct near_part *near,
                                 bool prunes, varve_error *err)
{
    arena_reset(&search->near->plan->scratch->segment_arena);
    struct sparse_part part;
    TRY(sparse_part_open(search, near, &part, err));
    if (!part.records)
        return VARVE_OK;
    if (near->allowed_rows < near->vectors->rows / ROWS_PER_LOOKUP)
        sparse_part_score_each_row(search, &part);
    else
        (prunes ? prune_in_order : sparse_part_score_all)(search, &part);
    sparse_part_close(search, &part);
    return error_copy(err, &search->error);
}

varve_status sparse_collect(const struct near_search *near, struct top *top, varve_pruning *pruning,
                            varve_error *err)
{
    struct sparse_search search = {.near = near, .top = top, .pruning = pruning};
    const struct near_query *query = near->query;
    /* A row's sum may be the best though none of its vectors is. */
    bool sums = query->field->multi && query->options.combine == VARVE_COMBINE_SUM;
    bool prunes = !sums && !query->options.exact && !near->plan->request.exhaustive;
    if (prunes && query->field->vector.method == METHOD_BMP)
        TRY(bmp_collect(&search, err));
    else
        for (uint32_t i = 0; i < near->part_count; i++)
            TRY(collect_part(&search, &near->parts[i], prunes, err));
    top_sort(top);
    return VARVE_OK;
}

varve_status sparse_score_chunks(const struct plan *plan, const struct near_query *query,
                                 const struct top_entry *entry, struct buffer *found,
                                 varve_error *err)
{
    varve_error error = {.status = VARVE_OK};
    arena_reset(&plan->scratch->segment_arena);
    struct match_context context = plan_context(plan, entry->segment, &error);
    struct records *records = records_new(&context, query->field, &query->sparse);
    uint32_t first = records ? vectors_start(records->vectors, entry->row) : 0;
    uint32_t end = records ? vectors_start(records->vectors, entry->row + 1) : 0;
    for (uint32_t vector = first; vector < end; vector++) {
        struct scored_chunk chunk = {query->field, vector - first,
                                     records_score_vector(records, vector)};
        if (chunk.score >= 0)
            BUFFER_PUSH(found, chunk);
    }
    return error_copy(err, &error);
}
