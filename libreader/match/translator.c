/* Answers for a matcher whose rows are numbered in another order. A few probes are passed on. Once
 * they have cost about as much as finding every match would, or it is asked to lead, it finds them
 * all and keeps them. */
#include "io/base/key_sort.h"
#include "libreader/match/constant.h"
#include "libreader/match/orders.h"

/* Each scattered row costs a probe one block. */
#define MATCHES_PER_PROBED_ROW 32

struct translator {
    struct matcher base;
    struct match_context inner_context;
    struct matcher *inner;
    const struct query *query;
    bool scored;
    uint64_t probed_rows;
    /* Once it is open, the first holds the matches: as bits if they all score nothing and are many,
     * and otherwise as the list below. */
    bool is_open;
    struct matcher *bits;
    /* Ascending: each row above its score's bits. */
    uint64_t *found;
    size_t found_count;
    /* Where the last search of that list ended. */
    size_t near;
    /* NO_SCORE until it is asked for. */
    float bound;
    uint32_t out_rows[POSTING_BLOCK];
    float out_scores[POSTING_BLOCK];
};

static struct translator *translator_of(struct matcher *matcher)
{
    return (struct translator *)matcher;
}

static uint32_t translate(const struct match_context *from, const struct match_context *to,
                          uint32_t row)
{
    return order_place(to->order, order_item(from->order, row));
}

static float score_of(uint64_t match)
{
    return f32_at(&match, 0);
}

/* Into `bitmap`, unless that is NULL. */
static void find_all(struct translator *translator, uint64_t *bitmap, struct buffer *list)
{
    struct match_context *context = translator->base.context;
    for (uint32_t from = 0; from < context->rows && !match_must_end(context);) {
        struct matches matches;
        from = translator->inner->ops->fill(translator->inner, from, context->rows, NO_SCORE,
                                            &matches);
        for (uint32_t i = 0; i < matches.count; i++) {
            uint32_t row = translate(&translator->inner_context, context, matches.rows[i]);
            if (bitmap)
                bitmap_set(bitmap, row);
            else
                buffer_u64(list, key_of(row, load_u32(&matches.scores[i])));
        }
    }
}

static void open_matches(struct translator *translator)
{
    struct match_context *context = translator->base.context;
    translator->is_open = true;
    if (translator->base.ops->bound(&translator->base, 0, context->rows) <= 0 &&
        translator->base.cost > context->rows / 64) {
        uint64_t *bitmap = match_new_bitmap(context);
        if (bitmap)
            find_all(translator, bitmap, NULL);
        translator->bits = bitmap ? constant_matcher_new(context, translator->query, false, bitmap,
                                                         translator->base.cost)
                                  : NULL;
        return;
    }
    SCOPED(buffer) list = {0};
    find_all(translator, NULL, &list);
    size_t count = BUFFER_COUNT(&list, uint64_t);
    translator->found = match_allocate(context, list.size);
    if (buffer_check(&list, context->error) != VARVE_OK || !translator->found || count == 0)
        return;
    memcpy(translator->found, list.data, list.size);
    sort_by_upper_half(translator->found, BUFFER_ITEMS(&list, uint64_t), count);
    /* Only a damaged order gives one row twice. */
    for (size_t i = 0; i < count; i++)
        if (i == 0 || upper_half(translator->found[i]) != upper_half(translator->found[i - 1]))
            translator->found[translator->found_count++] = translator->found[i];
}

/* The place of the first match that is not before `row`. It gallops, since that is usually near. */
static size_t seek(struct translator *translator, uint32_t row)
{
    const uint64_t *found = translator->found;
    size_t at = translator->near;
    if (at > 0 && upper_half(found[at - 1]) >= row)
        at = 0;
    size_t step = 1;
    for (; step <= translator->found_count - at && upper_half(found[at + step - 1]) < row;
         step *= 2)
        at += step;
    for (step /= 2; step > 0; step /= 2)
        at += step <= translator->found_count - at && upper_half(found[at + step - 1]) < row ? step
                                                                                             : 0;
    translator->near = at;
    return at;
}

static uint32_t translator_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                                struct matches *out)
{
    struct translator *translator = translator_of(matcher);
    *out = (struct matches){translator->out_rows, translator->out_scores, 0};
    if (matcher->ops->bound(matcher, from, until) <= floor)
        return UINT32_MAX;
    if (!translator->is_open)
        open_matches(translator);
    if (translator->bits)
        return translator->bits->ops->fill(translator->bits, from, until, floor, out);
    for (size_t at = seek(translator, from); at < translator->found_count; at++) {
        uint64_t match = translator->found[at];
        if (upper_half(match) >= until || out->count == POSTING_BLOCK) {
            translator->near = at;
            return upper_half(match);
        }
        out->rows[out->count] = upper_half(match);
        out->scores[out->count] = score_of(match);
        out->count += score_of(match) > floor;
    }
    return UINT32_MAX;
}

static void pass_probe_on(struct translator *translator, const uint32_t *rows, uint32_t count,
                          float *scores)
{
    uint64_t keys[2 * PROBE_ROWS];
    for (uint32_t i = 0; i < count; i++)
        keys[i] =
            key_of(translate(translator->base.context, &translator->inner_context, rows[i]), i);
    sort_by_upper_half(keys, keys + PROBE_ROWS, count);
    uint32_t inner_rows[PROBE_ROWS];
    float inner_scores[PROBE_ROWS];
    for (uint32_t i = 0; i < count; i++)
        inner_rows[i] = upper_half(keys[i]);
    translator->inner->ops->probe(translator->inner, inner_rows, count, inner_scores);
    for (uint32_t i = 0; i < count; i++)
        scores[(uint32_t)keys[i]] = inner_scores[i];
}

static void translator_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                             float *scores)
{
    struct translator *translator = translator_of(matcher);
    translator->probed_rows += count;
    if (!translator->is_open && translator->probed_rows * MATCHES_PER_PROBED_ROW > matcher->cost)
        open_matches(translator);
    if (!translator->is_open) {
        pass_probe_on(translator, rows, count, scores);
    } else if (translator->bits) {
        translator->bits->ops->probe(translator->bits, rows, count, scores);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            size_t at = seek(translator, rows[i]);
            bool has_it =
                at < translator->found_count && upper_half(translator->found[at]) == rows[i];
            scores[i] = has_it ? score_of(translator->found[at]) : NO_SCORE;
        }
    }
}

/* Any stretch of one order is scattered over all of the other. */
static float translator_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    struct translator *translator = translator_of(matcher);
    (void)from;
    (void)until;
    if (translator->bound < 0)
        translator->bound =
            translator->scored
                ? translator->inner->ops->bound(translator->inner, 0, matcher->context->rows)
                : 0;
    return translator->bound;
}

static const struct matcher_ops translator_ops = {
    .fill = translator_fill,
    .probe = translator_probe,
    .bound = translator_bound,
    .horizon = horizon_at_end,
};

struct matcher *translator_new(struct match_context *context, const struct order *order,
                               const struct query *query, bool scored)
{
    struct translator *translator = match_allocate(context, sizeof *translator);
    if (!translator)
        return NULL;
    *translator = (struct translator){
        .inner_context = *context, .query = query, .scored = scored, .bound = NO_SCORE};
    translator->inner_context.order = order;
    translator->inner_context.allowed = NULL;
    translator->inner = matcher_new(&translator->inner_context, query, scored);
    if (!translator->inner)
        return NULL;
    translator->base = (struct matcher){&translator_ops, context, translator->inner->cost};
    return &translator->base;
}
