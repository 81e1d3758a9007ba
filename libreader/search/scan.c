#include "libreader/search/scan.h"

#include "libreader/match/term.h"

#define DENSE_FROM_ONE_IN 128

/* Whether so many rows match that bits are quicker than lists. */
static bool prefers_marks(const struct pass *pass)
{
    return pass->matcher && pass->matcher->ops->mark &&
           (uint64_t)pass->matcher->cost * DENSE_FROM_ONE_IN >= pass->context.rows;
}

/* Whether any match is left. */
static bool drop_hidden(const struct pass *pass, struct span span, uint64_t *bits)
{
    const uint64_t *allowed = pass->context.allowed;
    size_t words = span_words(span);
    for (size_t i = 0; allowed && i < words; i++)
        bits[i] &= allowed[span.from / 64 + i];
    for (size_t i = 0; i < words; i++)
        if (bits[i] != 0)
            return true;
    return false;
}

varve_status scan_spans(struct pass *pass, span_visitor *visit, void *context, varve_error *err)
{
    for (uint32_t from = 0; pass_has_more(pass, from) && !match_must_end(&pass->context);) {
        struct span span = span_from(&pass->context, from);
        uint64_t bits[SPAN_WORDS] = {0};
        from = matcher_mark(pass->matcher, span, bits);
        if (!match_failed(&pass->context) && drop_hidden(pass, span, bits))
            TRY(visit(context, span, bits, err));
    }
    return error_copy(err, &pass->error);
}

struct listing {
    list_visitor *visit;
    void *context;
};

static varve_status deliver(const struct listing *listing, struct matches all, varve_error *err)
{
    for (uint32_t done = 0; done < all.count; done += MOST_PICKED_ROWS) {
        struct matches part = {all.rows + done, all.scores ? all.scores + done : NULL,
                               LESSER(all.count - done, MOST_PICKED_ROWS)};
        TRY(listing->visit(listing->context, &part, err));
    }
    return VARVE_OK;
}

static varve_status list_span(void *listing, struct span span, const uint64_t *bits,
                              varve_error *err)
{
    uint32_t rows[WINDOW_ROWS + KERNEL_WRITE_SLACK];
    for (uint32_t from = span.from; from < span.until; from += WINDOW_ROWS, bits += WINDOW_WORDS) {
        uint32_t count = kernels->list_bits(bits, WINDOW_WORDS, from, rows);
        TRY(deliver(listing, (struct matches){rows, NULL, count}, err));
    }
    return VARVE_OK;
}

varve_status scan_lists(struct pass *pass, bool scored, list_visitor *visit, void *context,
                        varve_error *err)
{
    struct listing listing = {visit, context};
    if (!scored && prefers_marks(pass))
        return scan_spans(pass, list_span, &listing, err);
    for (uint32_t from = 0; pass_has_more(pass, from);) {
        struct matches matches;
        from = pass_fill(pass, from, NO_SCORE, &matches);
        matches_drop_hidden(&matches, &pass->context);
        TRY(deliver(&listing, matches, err));
    }
    return error_copy(err, &pass->error);
}

static varve_status count_span(void *total, struct span span, const uint64_t *bits,
                               varve_error *err)
{
    (void)err;
    *(uint64_t *)total += count_marks(bits, span_words(span));
    return VARVE_OK;
}

static varve_status count_list(void *total, const struct matches *matches, varve_error *err)
{
    (void)err;
    *(uint64_t *)total += matches->count;
    return VARVE_OK;
}

varve_status scan_count(struct pass *pass, uint64_t *total, varve_error *err)
{
    if (pass->matcher && !pass->context.allowed && matcher_is_term(pass->matcher)) {
        *total += pass->matcher->cost;
        return error_copy(err, &pass->error);
    }
    return prefers_marks(pass) ? scan_spans(pass, count_span, total, err)
                               : scan_lists(pass, false, count_list, total, err);
}
