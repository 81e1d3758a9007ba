/* Matches any of many terms through one bitmap of their rows: a prefix, or the variants of a word.
 */
#include "libreader/match/constant.h"

struct variants_matcher {
    struct matcher base;
    const struct query *query;
    const struct section *section;
    struct bm25 bm25;
    /* That of a row of one word. */
    float best_score;
    /* Made when it is first needed, which is never if better matches have filled the page. */
    uint64_t *bitmap;
    uint32_t out_rows[POSTING_ARRAY];
    float out_scores[POSTING_ARRAY];
};

static bool mark_completions(const struct section *section, struct bytes prefix, uint64_t *bitmap,
                             uint64_t *cost)
{
    struct term_cursor cursor;
    term_cursor_seek(&cursor, section, prefix);
    for (; !cursor.at_end && bytes_start_with(term_cursor_term(&cursor), prefix);
         term_cursor_next(&cursor)) {
        if (!postings_mark_rows(&cursor.info, cursor.text->rows, bitmap))
            return false;
        *cost += cursor.info.rows;
    }
    return !cursor.damaged;
}

static varve_status mark_term(const struct section *section, const struct query_term *term,
                              uint64_t *bitmap, uint64_t *cost, varve_error *err)
{
    if (term->is_prefix)
        return mark_completions(section, term->text, bitmap, cost) ? VARVE_OK
                                                                   : fail_section(err, section);
    struct term_info info;
    TRY(text_find_term(section, term->text, &info, err));
    *cost += info.rows;
    bool is_sound =
        info.rows == 0 || postings_mark_rows(&info, text_section_of(section)->rows, bitmap);
    return is_sound ? VARVE_OK : fail_section(err, section);
}

/* NULL on failure. */
static uint64_t *mark_terms(struct match_context *context, const struct section *section,
                            const struct query *query, uint64_t *cost)
{
    uint64_t *bitmap = match_new_bitmap(context);
    for (uint32_t i = 0; bitmap && i < query->term_count; i++)
        if (match_must_end(context) ||
            mark_term(section, &query->terms[i], bitmap, cost, context->error) != VARVE_OK)
            return NULL;
    return bitmap;
}

struct matcher *prefix_matcher_new(struct match_context *context, const struct query *query,
                                   bool scored)
{
    const struct section *section =
        segment_section(context->segment, query->field, REPRESENTATION_TEXT);
    uint64_t cost = 0;
    uint64_t *bitmap = section ? mark_terms(context, section, query, &cost) : NULL;
    return bitmap ? constant_matcher_new(context, query, scored, bitmap, cost) : NULL;
}

static bool has_bitmap(struct variants_matcher *variants)
{
    if (!variants->bitmap && !match_failed(variants->base.context))
        variants->bitmap =
            mark_terms(variants->base.context, variants->section, variants->query, &(uint64_t){0});
    return variants->bitmap != NULL;
}

static uint32_t variants_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                              struct matches *out)
{
    static const uint32_t no_repeats[POSTING_ARRAY];
    struct variants_matcher *variants = (struct variants_matcher *)matcher;
    *out = (struct matches){variants->out_rows, variants->out_scores, 0};
    if (variants->best_score <= floor || !has_bitmap(variants))
        return UINT32_MAX;
    uint32_t rows[POSTING_ARRAY] = {0};
    float scores[POSTING_ARRAY];
    struct matches all = {rows, scores, 0};
    uint32_t next = gather_rows(variants->bitmap, from, until, &all);
    kernels->score(&variants->bm25, text_section_of(variants->section)->lengths, rows, no_repeats,
                   all.count, scores);
    out->count = kernels->select_above(rows, scores, all.count, floor, out->rows, out->scores);
    return next;
}

static void variants_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                           float *scores)
{
    struct variants_matcher *variants = (struct variants_matcher *)matcher;
    struct length_table lengths = text_section_of(variants->section)->lengths;
    bool is_sound = has_bitmap(variants);
    for (uint32_t i = 0; i < count; i++)
        scores[i] = is_sound && bitmap_get(variants->bitmap, rows[i])
                        ? bm25_score(&variants->bm25, 1, length_of(lengths, rows[i]))
                        : NO_SCORE;
}

/* Where a rare word is absent, a common one beside it can be pruned alone. */
static float variants_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    const struct variants_matcher *variants = (struct variants_matcher *)matcher;
    bool may_match = !variants->bitmap;
    for (size_t word = from / 64; !may_match && word < bitmap_words(until); word++)
        may_match = variants->bitmap[word] != 0;
    return may_match ? variants->best_score : NO_SCORE;
}

static const struct matcher_ops variants_ops = {
    .fill = variants_fill,
    .probe = variants_probe,
    .bound = variants_bound,
    .horizon = horizon_at_end,
};

struct matcher *variants_matcher_new(struct match_context *context, const struct query *query,
                                     bool scored)
{
    const struct section *section =
        segment_section(context->segment, query->field, REPRESENTATION_TEXT);
    struct variants_matcher *variants = section ? match_allocate(context, sizeof *variants) : NULL;
    if (!variants)
        return NULL;
    variants->base = (struct matcher){&variants_ops, context,
                                      LESSER(GREATER(query->likely_rows, 1), context->rows)};
    variants->query = query;
    variants->section = section;
    variants->bm25 = query->bm25;
    variants->bm25.weight = scored ? query->bm25.weight : 0;
    variants->best_score = bm25_score(&variants->bm25, 1, 1);
    variants->bitmap = NULL;
    return &variants->base;
}
