/* Matchers that give every match the same score: everything, a field's presence, or a bitmap. */
#include "libreader/match/constant.h"
#include "io/base/bitmap.h"
#include "io/format/text/chunks.h"
#include "io/format/vectors/vectors.h"

struct constant_matcher {
    struct matcher base;
    float score;
    uint32_t rows;
    /* NULL when every row matches. */
    uint64_t *bitmap;
    uint32_t out_rows[POSTING_ARRAY];
    float out_scores[POSTING_ARRAY];
};

uint32_t gather_rows(const uint64_t *bitmap, uint32_t from, uint32_t until, struct matches *out)
{
    uint32_t count = 0;
    for (uint32_t base = from - from % 64; base < until; base += 64) {
        uint64_t word = bitmap ? bitmap[base / 64] : UINT64_MAX;
        word &= base < from ? UINT64_MAX << (from - base) : UINT64_MAX;
        word &= until - base < 64 ? (UINT64_C(1) << (until - base)) - 1 : UINT64_MAX;
        if (count + count_bits(word) > POSTING_BLOCK) {
            until = base;
            break;
        }
        while (word != 0)
            out->rows[count++] = base + take_lowest_bit(&word);
    }
    out->count = count;
    return until;
}

static uint32_t constant_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                              struct matches *out)
{
    struct constant_matcher *constant = (struct constant_matcher *)matcher;
    *out = (struct matches){constant->out_rows, constant->out_scores, 0};
    if (constant->score <= floor)
        return UINT32_MAX;
    uint32_t row = gather_rows(constant->bitmap, from, until, out);
    scores_fill(out->scores, out->count, constant->score);
    return row;
}

static void constant_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                           float *scores)
{
    const struct constant_matcher *constant = (struct constant_matcher *)matcher;
    for (uint32_t i = 0; i < count; i++)
        scores[i] =
            !constant->bitmap || bitmap_get(constant->bitmap, rows[i]) ? constant->score : NO_SCORE;
}

static float constant_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    (void)from;
    (void)until;
    return ((struct constant_matcher *)matcher)->score;
}

static uint32_t constant_horizon(struct matcher *matcher, uint32_t from)
{
    (void)from;
    return ((struct constant_matcher *)matcher)->rows;
}

static uint32_t constant_mark(struct matcher *matcher, struct span span, uint64_t *bits)
{
    const struct constant_matcher *constant = (struct constant_matcher *)matcher;
    if (constant->bitmap)
        bitmap_or(bits, constant->bitmap + span.from / 64, span_words(span));
    else
        bitmap_fill(bits, span.until - span.from);
    return span.until;
}

static const struct matcher_ops constant_ops = {
    .fill = constant_fill,
    .probe = constant_probe,
    .bound = constant_bound,
    .horizon = constant_horizon,
    .mark = constant_mark,
    .marks_per_probe = BITMAP_MARKS_PER_PROBE,
};

struct matcher *constant_matcher_new(struct match_context *context, const struct query *query,
                                     bool scored, uint64_t *bitmap, uint64_t cost)
{
    struct constant_matcher *constant = cost > 0 ? match_allocate(context, sizeof *constant) : NULL;
    if (!constant)
        return NULL;
    constant->rows = context->rows;
    constant->base =
        (struct matcher){&constant_ops, context, (uint32_t)LESSER(cost, constant->rows + 1)};
    constant->score = scored ? query->bm25.weight : 0;
    constant->bitmap = bitmap;
    return &constant->base;
}

uint64_t *match_new_bitmap(struct match_context *context)
{
    size_t size = bitmap_words(context->rows) * sizeof(uint64_t);
    uint64_t *bitmap = match_allocate(context, size);
    return bitmap ? memset(bitmap, 0, size) : NULL;
}

struct matcher *all_matcher_new(struct match_context *context, const struct query *query,
                                bool scored)
{
    /* The extra row makes any other clause the lead of a conjunction. */
    return constant_matcher_new(context, query, scored, NULL, context->rows + 1);
}

struct matcher *has_text_matcher_new(struct match_context *context, const struct query *query,
                                     bool scored)
{
    const struct section *section =
        segment_section(context->segment, query->field, REPRESENTATION_TEXT);
    uint64_t *bitmap = section ? match_new_bitmap(context) : NULL;
    if (!bitmap)
        return NULL;
    const struct text_section *text = text_section_of(section);
    for (uint32_t row = 0; row < section->rows; row++)
        if (text_has_row(section, row))
            bitmap_set(bitmap, row);
    return constant_matcher_new(context, query, scored, bitmap, text->footer.present_rows);
}

struct matcher *has_vector_matcher_new(struct match_context *context, const struct query *query,
                                       bool scored)
{
    const struct section *section =
        segment_section(context->segment, query->field, REPRESENTATION_VECTORS);
    if (section && !vectors_of(section)->ends)
        return all_matcher_new(context, query, scored);
    uint64_t *bitmap = section ? match_new_bitmap(context) : NULL;
    if (!bitmap)
        return NULL;
    for (uint32_t row = 0; row < section->rows; row++)
        if (vectors_in_row(vectors_of(section), row) > 0)
            bitmap_set(bitmap, row);
    return constant_matcher_new(context, query, scored, bitmap, vectors_of(section)->count);
}
