/* What an index with the sparse field "terms" should hold, as plain arrays. Each row has a topic,
 * whose terms weigh much and are its own; the common terms weigh little. The index also has the
 * columns "topic" and "shade", the text "title", the chunked text "body" and the dense "point". */
#pragma once

#include "tests/support/fixture.h"

#define SPARSE_TERMS 64
#define SPARSE_COMMON_TERMS 4
#define SPARSE_TOPICS 14
#define SPARSE_TOPIC_TERMS 4
/* The rest are rare, and their dimensions are the greatest that there are. */
#define SPARSE_FIRST_RARE_TERM (SPARSE_COMMON_TERMS + SPARSE_TOPICS * SPARSE_TOPIC_TERMS)
#define SPARSE_MOST_VECTORS 3
#define SPARSE_GREATEST_WEIGHT 32
#define SPARSE_SHADES 1000
#define SPARSE_WORDS 5

struct sparse_row {
    bool exists;
    bool is_soft_deleted;
    /* Its title is the word wN. */
    uint32_t word;
    uint32_t topic;
    uint32_t shade;
    uint32_t count;
    /* A bit for each term whose weights are still as given, and not yet as the index rounded them.
     */
    uint64_t unrounded;
    /* 0 where a vector lacks the term. */
    float weights[SPARSE_MOST_VECTORS][SPARSE_TERMS];
};

struct sparse_set {
    struct fixture fixture;
    uint64_t random;
    /* A copy of the field's options; its names are not valid. */
    struct field field;
    bool has_chunks;
    /* New rows lack vectors now and then, or have empty ones. */
    bool has_gaps;
    /* A few new vectors weigh far more than the rest. */
    bool has_prominent_rows;
    /* New weights are multiplied by it, and so are those of queries. */
    float scale;
    uint32_t keys;
    struct sparse_row *rows;
};

/* Creates the index. `options` are more members of "terms" in its schema. A key is a number. */
void sparse_set_create(struct sparse_set *set, const char *options, uint32_t keys, uint64_t seed);
/* The index must pass `verify`. */
void sparse_set_clear(struct sparse_set *set);

static inline uint32_t sparse_set_below(struct sparse_set *set, uint32_t limit)
{
    return random_below(&set->random, limit);
}

static inline uint32_t sparse_dimension_of(uint32_t term)
{
    return term < SPARSE_FIRST_RARE_TERM ? term * 401 : UINT32_MAX - (SPARSE_TERMS - 1 - term);
}

/* Each is one transaction. The last changes so many random keys. */
void sparse_set_commit_upserts(struct sparse_set *set, uint32_t first, uint32_t end);
void sparse_set_commit_deletes(struct sparse_set *set, uint32_t first, uint32_t end);
void sparse_set_commit_changes(struct sparse_set *set, uint32_t count);

/* It points into itself, so it is never copied. */
struct sparse_query {
    varve_near near;
    uint32_t terms[SPARSE_TERMS];
    uint32_t dimensions[SPARSE_TERMS];
    float weights[SPARSE_TERMS];
};

/* The common terms and those of one topic; unless it `is_typical`, only some, and any others. */
void sparse_query_make(struct sparse_query *query, struct sparse_set *set, bool is_typical);

/* So many random requests on the newest generation, each pruned, exhaustive and capped. Their hits,
 * chunks, totals and facets are compared with a plain computation. */
void sparse_set_check_searches(struct sparse_set *set, uint32_t count);
