/* Matches as bits. Where many rows match and none needs a score, clauses combine 64 rows at a time.
 */
#include "libreader/match/constant.h"

uint32_t matcher_mark(struct matcher *matcher, struct span span, uint64_t *bits)
{
    if (matcher->ops->mark)
        return matcher->ops->mark(matcher, span, bits);
    uint32_t next = span.from;
    while (next < span.until) {
        struct matches found;
        next = matcher->ops->fill(matcher, next, span.until, NO_SCORE, &found);
        bitmap_set_each(bits, span.from, found.rows, found.count);
    }
    return next;
}

static void narrow_by_probes(struct matcher *matcher, struct span span, bool keeps_matches,
                             uint64_t *bits)
{
    uint32_t rows[PROBE_ROWS];
    float scores[PROBE_ROWS];
    for (uint32_t place = 0, end = span.until - span.from; place < end;) {
        struct matches some = {rows, scores, 0};
        place = gather_rows(bits, place, end, &some);
        for (uint32_t i = 0; i < some.count; i++)
            rows[i] += span.from;
        if (some.count > 0)
            matcher->ops->probe(matcher, rows, some.count, scores);
        for (uint32_t i = 0; i < some.count; i++)
            bits[(rows[i] - span.from) / 64] ^= (uint64_t)((scores[i] >= 0) != keeps_matches)
                                                << (rows[i] % 64);
    }
}

void matcher_narrow(struct matcher *matcher, struct span span, bool keeps_matches, uint64_t *bits)
{
    size_t words = span_words(span);
    uint64_t probes = count_marks(bits, words);
    if (probes == 0)
        return;
    uint64_t marks = (uint64_t)matcher->cost * (span.until - span.from) / matcher->context->rows;
    if (probes * GREATER(matcher->ops->marks_per_probe, 1) < marks) {
        narrow_by_probes(matcher, span, keeps_matches, bits);
        return;
    }
    uint64_t own[SPAN_WORDS];
    memset(own, 0, words * sizeof *own);
    matcher_mark(matcher, span, own);
    uint64_t flip = keeps_matches ? 0 : UINT64_MAX;
    for (size_t i = 0; i < words; i++)
        bits[i] &= own[i] ^ flip;
}
