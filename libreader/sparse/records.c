#include "libreader/sparse/records.h"

#include <float.h>

#include "libreader/match/constant.h"

struct records *records_new(struct match_context *context, const struct field *field,
                            const struct sparse_vector *query)
{
    const struct segment *segment = context->segment;
    bool is_bmp = field->vector.method == METHOD_BMP;
    const struct section *index =
        segment_section(segment, field, is_bmp ? REPRESENTATION_BMP : REPRESENTATION_MAXSCORE);
    struct records *records =
        index && query->count > 0 ? match_allocate(context, sizeof *records) : NULL;
    if (!records)
        return NULL;
    *records = (struct records){
        .context = *context,
        .query = query,
        .index = index,
        .vectors = vectors_of(segment_section(segment, field, REPRESENTATION_VECTORS)),
        .order = segment_order(segment, field),
    };
    records->context.rows = records->vectors->count;
    if (records->vectors->ends || records->order)
        records->context.allowed = NULL;
    records->matcher = (is_bmp ? bmp_matcher_new : maxscore_matcher_new)(records);
    return records->matcher ? records : NULL;
}

float records_score_vector(struct records *records, uint32_t vector)
{
    uint32_t record = order_place(records->order, vector);
    float score = NO_SCORE;
    if (!match_must_end(&records->context))
        records->matcher->ops->probe(records->matcher, &record, 1, &score);
    return records_check(records, score <= FLT_MAX) ? score : NO_SCORE;
}

uint32_t records_row(struct records *records, uint32_t record)
{
    uint32_t row = vectors_row_of(records->vectors, order_item(records->order, record));
    return records_check(records, row < records->vectors->rows) ? row : 0;
}

struct matcher *sparse_matcher_new(struct match_context *context, const struct query *query,
                                   bool scored)
{
    struct records *records = records_new(context, query->field, query->sparse);
    uint64_t *bitmap = records ? match_new_bitmap(context) : NULL;
    if (!bitmap)
        return NULL;
    uint64_t cost = 0;
    for (uint32_t from = 0; from < records->context.rows && !match_must_end(context);) {
        struct matches found;
        from = records->matcher->ops->fill(records->matcher, from, records->context.rows, NO_SCORE,
                                           &found);
        for (uint32_t i = 0; i < found.count; i++)
            bitmap_set(bitmap, records_row(records, found.rows[i]));
        cost += found.count;
    }
    return constant_matcher_new(context, query, scored, bitmap, cost);
}
