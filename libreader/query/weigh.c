#include "libreader/query/weigh.h"

#include <float.h>
#include <math.h>

#include "io/format/text/text.h"

/* Keeps every score and every sum of scores finite, however boosts are nested. */
#define GREATEST_WEIGHT 1e20
/* The share of a word's worth that each looser reading loses. */
#define TIER_STEP 0.1F
/* The rest is left for rounding. */
#define SHARE_OF_STEP 0.9
#define MOST_ROWS_OF_RARE_VARIANT 1000
#define SHARE_OF_SLOPE 0.25F

struct field_totals {
    uint64_t rows;
    uint64_t tokens;
};

static varve_status look_up(struct query *leaf, const struct view *view,
                            struct field_totals *totals, varve_error *err)
{
    for (uint32_t number = 0; number < view->segment_count; number++) {
        const struct section *section =
            segment_section(view->segments[number]->segment, leaf->field, REPRESENTATION_TEXT);
        if (!section)
            continue;
        totals->rows += text_section_of(section)->footer.present_rows;
        totals->tokens += text_section_of(section)->footer.tokens;
        for (uint32_t i = 0; leaf->kind != QUERY_VARIANTS && i < leaf->term_count; i++)
            TRY(text_find_term(section, leaf->terms[i].text, &leaf->terms[i].found[number], err));
    }
    return VARVE_OK;
}

static double idf_of(uint64_t with_term, uint64_t rows)
{
    with_term = LESSER(with_term, rows);
    return log(1 + ((double)(rows - with_term) + 0.5) / ((double)with_term + 0.5));
}

static uint64_t rows_with(const struct query_term *term, uint32_t segment_count)
{
    uint64_t rows = 0;
    for (uint32_t number = 0; number < segment_count; number++)
        rows += term->found[number].rows;
    return rows;
}

static varve_status weigh_terms(struct query *leaf, const struct view *view, struct arena *arena,
                                double boost, varve_error *err)
{
    for (uint32_t i = 0; i < leaf->term_count; i++) {
        leaf->terms[i].found = arena_zeroed(arena, view->segment_count * sizeof(struct term_info));
        if (!leaf->terms[i].found)
            return fail_memory(err);
    }
    struct field_totals totals = {0};
    TRY(look_up(leaf, view, &totals, err));
    double idf_sum = 0;
    for (uint32_t i = 0; i < leaf->term_count; i++)
        idf_sum += idf_of(rows_with(&leaf->terms[i], view->segment_count), totals.rows);
    leaf->bm25 = (struct bm25){(float)(boost * idf_sum * (BM25_K1 + 1)), BM25_BASE,
                               bm25_slope(totals.tokens, totals.rows)};
    return VARVE_OK;
}

static varve_status weigh_variants(struct query *leaf, const struct view *view, double boost,
                                   varve_error *err)
{
    struct field_totals totals = {0};
    TRY(look_up(leaf, view, &totals, err));
    /* How rare the variants are in one field says nothing about which field is the better match, so
     * all get the rarity of their word, later. */
    leaf->bm25 = (struct bm25){(float)(boost * (BM25_K1 + 1)), BM25_BASE,
                               bm25_slope(totals.tokens, totals.rows)};
    return VARVE_OK;
}

/* Roughly, for a reading of one typed word. */
static uint64_t rows_matching(const struct query *query, uint32_t segment_count)
{
    if (query->kind == QUERY_VARIANTS)
        return query->likely_rows;
    bool needs_all = !query->first_child || query->first_child->occur == OCCUR_MUST;
    uint64_t rows = needs_all && (query->first_child || query->term_count > 0) ? UINT64_MAX : 0;
    for (uint32_t i = 0; i < query->term_count; i++) {
        uint64_t with_term = rows_with(&query->terms[i], segment_count);
        rows = LESSER(rows, with_term);
    }
    for (const struct query *child = query->first_child; child; child = child->next) {
        uint64_t matching = rows_matching(child, segment_count);
        rows = needs_all ? LESSER(rows, matching) : GREATER(rows, matching);
    }
    return rows;
}

static void scale_variants(struct query *query, float factor)
{
    if (query->kind == QUERY_VARIANTS)
        query->bm25.weight *= factor;
    for (struct query *child = query->first_child; child; child = child->next)
        scale_variants(child, factor);
}

/* A word is worth the same in every row of a tier: more, the rarer it is. Its misspellings count
 * towards that only if it matches nothing as it stands. */
static void weigh_tiers(struct query *tiers, const struct view *view, double boost)
{
    uint64_t rows = 0;
    for (const struct query *child = tiers->first_child;
         child && (rows == 0 || child->tier <= TIER_COMPLETED); child = child->next) {
        uint64_t matching = rows_matching(child, view->segment_count);
        rows = GREATER(rows, matching);
    }
    double rarity = 1 + idf_of(rows, view->physical_rows);
    tiers->bm25.weight = (float)(boost * rarity);
    scale_variants(tiers, (float)rarity);
    for (struct query *child = tiers->first_child; child; child = child->next)
        child->bonus = tiers->bm25.weight * (1 - TIER_STEP * (float)child->tier);
}

static varve_status weigh(struct query *query, const struct view *view, struct arena *arena,
                          double boost, varve_error *err)
{
    boost = boost > 0 ? LESSER(boost * query->boost, GREATEST_WEIGHT) : 0;
    if (query->kind == QUERY_TERM || query->kind == QUERY_PHRASE)
        return weigh_terms(query, view, arena, boost, err);
    if (query->kind == QUERY_VARIANTS)
        return weigh_variants(query, view, boost, err);
    query->bm25.weight = (float)boost;
    for (struct query *child = query->first_child; child; child = child->next)
        TRY(weigh(child, view, arena, boost, err));
    if (query->kind == QUERY_TIERS)
        weigh_tiers(query, view, boost);
    return VARVE_OK;
}

/* No leaf scores as much as its weight. */
static double most_score(const struct query *query)
{
    double most = query->term_count > 0 ? query->bm25.weight : 0;
    for (const struct query *child = query->first_child; child; child = child->next) {
        double of_child = most_score(child);
        most = query->kind == QUERY_TIERS ? GREATER(most, of_child) : most + of_child;
    }
    return most;
}

struct tier_room {
    double least_weight;
    double most_within;
    uint32_t segment_count;
    uint32_t word_count;
    bool has_exact_word;
    struct exact_words exact;
};

static void measure_room(const struct query *query, struct tier_room *room)
{
    if (query->kind == QUERY_TIERS && query->bm25.weight > 0) {
        room->least_weight = LESSER(room->least_weight, query->bm25.weight);
        room->most_within += most_score(query);
        uint64_t rows = rows_matching(query->first_child, room->segment_count);
        room->exact.score += query->bm25.weight;
        room->exact.most_rows = LESSER(room->exact.most_rows, rows);
        room->exact.has_other_readings |= query->first_child->next != NULL;
        room->has_exact_word |= rows > 0;
        room->word_count++;
    }
    for (const struct query *child = query->first_child; child; child = child->next)
        measure_room(child, room);
}

/* Where some word matches exactly, its score favours short rows already. Common variants then score
 * alike in every row, which makes their bounds tight; for rare ones, length still counts a little.
 */
static void scale_within_tiers(struct query *query, bool is_within, float factor,
                               bool has_exact_word)
{
    if (is_within)
        query->bm25.weight *= factor;
    if (query->kind == QUERY_VARIANTS && has_exact_word)
        query->bm25.slope *= query->likely_rows > MOST_ROWS_OF_RARE_VARIANT ? 0 : SHARE_OF_SLOPE;
    for (struct query *child = query->first_child; child; child = child->next)
        scale_within_tiers(child, is_within || query->kind == QUERY_TIERS, factor, has_exact_word);
}

varve_status query_weigh(struct query *query, const struct view *view, struct arena *arena,
                         struct exact_words *exact, varve_error *err)
{
    TRY(weigh(query, view, arena, 1, err));
    struct tier_room room = {.least_weight = DBL_MAX,
                             .segment_count = view->segment_count,
                             .exact.most_rows = UINT64_MAX};
    measure_room(query, &room);
    *exact = room.exact;
    /* BM25 only orders the rows whose words are of the same tiers: all of it is less than one step.
     */
    if (room.most_within > 0)
        scale_within_tiers(
            query, false, (float)(SHARE_OF_STEP * TIER_STEP * room.least_weight / room.most_within),
            room.has_exact_word && room.word_count > 1);
    return VARVE_OK;
}
