#include "libreader/sparse/parts.h"

#include <float.h>

#include "libreader/match/constant.h"

varve_status sparse_part_open(struct sparse_search *search, const struct near_part *near,
                              struct sparse_part *part, varve_error *err)
{
    const struct near_query *query = search->near->query;
    struct match_context context = plan_context(search->near->plan, near->segment, &search->error);
    context.allowed = near->allowed;
    *part = (struct sparse_part){.near = near,
                                 .records = records_new(&context, query->field, &query->sparse)};
    if (part->records && part->records->vectors->ends && query->field->multi) {
        part->scored_rows = match_new_bitmap(&context);
        part->for_rows = records_new(&context, query->field, &query->sparse);
    }
    return error_copy(err, &search->error);
}

void sparse_part_close(struct sparse_search *search, const struct sparse_part *part)
{
    const struct records *records = part->records;
    if (!records)
        return;
    search->pruning->blocks += records->blocks;
    search->pruning->skipped += records->blocks - LESSER(records->read_blocks, records->blocks);
}

static bool is_allowed(const struct sparse_part *part, uint32_t row)
{
    return !part->near->allowed || bitmap_get(part->near->allowed, row);
}

static void offer_row(struct sparse_search *search, const struct sparse_part *part, uint32_t row,
                      float score)
{
    if (score >= 0)
        top_offer_entry(search->top, top_entry_of(score, part->near->first_label + row,
                                                  part->near->segment, row));
}

/* It asks `records` for each vector's score, unless `scores` has them all. */
static float score_row(const struct sparse_search *search, struct records *records,
                       const float *scores, uint32_t row)
{
    uint32_t first = vectors_start(records->vectors, row);
    uint32_t end = vectors_start(records->vectors, row + 1);
    float best = NO_SCORE;
    double sum = 0;
    for (uint32_t vector = first; vector < end; vector++) {
        float score = scores ? scores[vector] : records_score_vector(records, vector);
        best = GREATER(best, score);
        sum += GREATER(score, 0);
    }
    varve_combine combine = search->near->query->options.combine;
    if (best < 0 || combine == VARVE_COMBINE_MAX)
        return best;
    return (float)(combine == VARVE_COMBINE_SUM ? LESSER(sum, FLT_MAX) : sum / (end - first));
}

void sparse_part_offer(struct sparse_search *search, const struct sparse_part *part,
                       const struct matches *found)
{
    for (uint32_t i = 0; i < found->count; i++) {
        /* Neither a row's best nor its average is above its best record. */
        float score = found->scores[i];
        if (score < top_floor(search->top) || !records_check(part->records, score <= FLT_MAX))
            continue;
        uint32_t row = records_row(part->records, found->rows[i]);
        if (!is_allowed(part, row) || (part->scored_rows && bitmap_get(part->scored_rows, row)))
            continue;
        if (part->scored_rows) {
            bitmap_set(part->scored_rows, row);
            score = score_row(search, part->for_rows, NULL, row);
        }
        offer_row(search, part, row, score);
    }
}

static void score_allowed_rows(struct sparse_search *search, const struct sparse_part *part,
                               const float *scores)
{
    uint32_t rows = part->records->vectors->rows;
    for (uint32_t from = 0; from < rows && !match_must_end(&part->records->context);) {
        uint32_t some[POSTING_BLOCK];
        struct matches allowed = {.rows = some};
        from = gather_rows(part->near->allowed, from, rows, &allowed);
        for (uint32_t i = 0; i < allowed.count; i++)
            offer_row(search, part, some[i], score_row(search, part->records, scores, some[i]));
    }
}

void sparse_part_score_each_row(struct sparse_search *search, const struct sparse_part *part)
{
    score_allowed_rows(search, part, NULL);
}

void sparse_part_score_all(struct sparse_search *search, const struct sparse_part *part)
{
    struct records *records = part->records;
    uint32_t count = records->context.rows;
    float *scores =
        part->scored_rows ? match_allocate(&records->context, count * sizeof *scores) : NULL;
    if (scores)
        scores_fill(scores, count, NO_SCORE);
    for (uint32_t from = 0; from < count && !match_must_end(&records->context);) {
        struct matches found;
        from = records->matcher->ops->fill(records->matcher, from, count, NO_SCORE, &found);
        for (uint32_t i = 0; scores && i < found.count; i++)
            if (records_check(records, found.scores[i] <= FLT_MAX))
                scores[order_item(records->order, found.rows[i])] = found.scores[i];
        if (!scores)
            sparse_part_offer(search, part, &found);
    }
    if (scores)
        score_allowed_rows(search, part, scores);
}
