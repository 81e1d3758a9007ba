/* A sparse query over one segment's records: its vectors, numbered as the field's index has them.
 * Both methods give a matcher of records, so all else that a search does with them is shared. */
#pragma once

#include "io/format/order/order.h"
#include "io/format/vectors/vectors.h"
#include "io/schema/sparse.h"
#include "libreader/match/matcher.h"

struct records {
    /* Its rows are the records. */
    struct match_context context;
    const struct sparse_vector *query;
    const struct section *index;
    const struct vectors *vectors;
    const struct order *order;
    /* Only its `fill` and `probe` may be called. */
    struct matcher *matcher;
    /* How many blocks the query reaches, and how many of those have been read. */
    uint64_t blocks;
    uint64_t read_blocks;
};

/* The query's dimensions ascend, and its weights are above zero. NULL if nothing can match, or on
 * a failure, which is left in the context. */
struct records *records_new(struct match_context *context, const struct field *field,
                            const struct sparse_vector *query);
struct matcher *maxscore_matcher_new(struct records *records);
struct matcher *bmp_matcher_new(struct records *records);

/* NO_SCORE if it shares no dimension with the query. */
float records_score_vector(struct records *records, uint32_t vector);
/* The row that has the record. On damage it fails the context, and gives some row. */
uint32_t records_row(struct records *records, uint32_t record);

/* Returns `is_sound`, and fails the context unless it is. */
static inline bool records_check(struct records *records, bool is_sound)
{
    if (!is_sound)
        section_describe_damage(records->index, records->context.error);
    return is_sound;
}
