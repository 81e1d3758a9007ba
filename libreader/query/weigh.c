#include "libreader/query/weigh.h"

#include <math.h>

#include "io/format/text/text.h"

/* Keeps every score and every sum of scores finite, however boosts are nested. */
#define GREATEST_WEIGHT 1e20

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
        for (uint32_t i = 0; i < leaf->term_count; i++)
            TRY(text_find_term(section, leaf->terms[i].text, &leaf->terms[i].found[number], err));
    }
    return VARVE_OK;
}

static double idf(const struct query_term *term, uint32_t segment_count, uint64_t rows)
{
    uint64_t with_term = 0;
    for (uint32_t number = 0; number < segment_count; number++)
        with_term += term->found[number].rows;
    with_term = LESSER(with_term, rows);
    return log(1 + ((double)(rows - with_term) + 0.5) / ((double)with_term + 0.5));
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
        idf_sum += idf(&leaf->terms[i], view->segment_count, totals.rows);
    leaf->bm25 = (struct bm25){(float)(boost * idf_sum * (BM25_K1 + 1)), BM25_BASE,
                               bm25_slope(totals.tokens, totals.rows)};
    return VARVE_OK;
}

static varve_status weigh(struct query *query, const struct view *view, struct arena *arena,
                          double boost, varve_error *err)
{
    boost = boost > 0 ? LESSER(boost * query->boost, GREATEST_WEIGHT) : 0;
    if (query->kind == QUERY_TERM || query->kind == QUERY_PHRASE)
        return weigh_terms(query, view, arena, boost, err);
    query->bm25.weight = (float)boost;
    for (struct query *child = query->first_child; child; child = child->next)
        TRY(weigh(child, view, arena, boost, err));
    return VARVE_OK;
}

varve_status query_weigh(struct query *query, const struct view *view, struct arena *arena,
                         varve_error *err)
{
    return weigh(query, view, arena, 1, err);
}
