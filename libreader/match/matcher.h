/* A query over one segment. Matchers work on batches of rows, and have no position: any call may
 * name any rows, though ascending calls are the fast ones. A row that the mask hides
 * may match or not: collectors refuse it, and matchers drop it only to save work.
 *
 * Scores are never negative. Sums are made in doubles and rounded once, so a row's score does not
 * depend on the order in which pruning visits the clauses.
 *
 * Damage is kept in the context. A matcher that meets it finds no more rows, and the search
 * fails. */
#pragma once

#include "io/base/bitmap.h"
#include "io/format/order/order.h"
#include "io/format/text/text.h"
#include "libreader/match/deadline.h"
#include "libreader/query/query.h"
#include "libreader/view/columns.h"

/* As a score or a bound: no match. As a floor: every match passes. */
#define NO_SCORE (-1.0F)
/* The most rows that one call of `probe` takes. */
#define PROBE_ROWS POSTING_BLOCK
#define BITMAP_MARKS_PER_PROBE 256

struct match_context {
    struct arena *arena;
    const struct segment_state *state;
    const struct segment *segment;
    uint32_t segment_number;
    /* How many rows the matchers number. Within a leaf of a chunked field, those are its chunks. */
    uint32_t rows;
    /* Unless NULL, the matchers number places in this order of the rows. */
    const struct order *order;
    struct buffer *positions;
    varve_error *error;
    struct deadline deadline;
    /* Typed words match only as they stand. */
    bool only_exact;
    /* Fills will come with a floor. */
    bool prunes;
    /* The rows that the search may return. NULL if all are, under an order, and within a leaf of a
     * chunked field. */
    const uint64_t *allowed;
};

/* The arrays are the matcher's. The caller may change them, until its next call to that matcher. */
struct matches {
    uint32_t *rows;
    float *scores;
    uint32_t count;
};

#define SPAN_ROWS (8 * WINDOW_ROWS)
#define SPAN_WORDS (SPAN_ROWS / 64)

/* Whole windows, of which the last may end with the segment; at most SPAN_ROWS. */
struct span {
    uint32_t from;
    uint32_t until;
};

/* The longest that begins with the window of `row`. */
static inline struct span span_from(const struct match_context *context, uint32_t row)
{
    row -= row % WINDOW_ROWS;
    return (struct span){row, LESSER(row + SPAN_ROWS, context->rows)};
}

static inline size_t span_words(struct span span)
{
    return bitmap_words(span.until - span.from);
}

struct matcher {
    const struct matcher_ops *ops;
    struct match_context *context;
    /* About how many rows match. */
    uint32_t cost;
};

struct matcher_ops {
    /* Finds the first few matches in [from, until) that score above `floor`, perhaps none. Returns
     * the row to go on from: above `from`, and with no such match passed over, even past
     * `until`. */
    uint32_t (*fill)(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                     struct matches *out);
    /* Gives each of the ascending rows its score, or NO_SCORE. */
    void (*probe)(struct matcher *matcher, const uint32_t *rows, uint32_t count, float *scores);
    /* No row in [from, until) scores more. */
    float (*bound)(struct matcher *matcher, uint32_t from, uint32_t until);
    /* The end of the stretch from `from` over which one bound is tight. */
    uint32_t (*horizon)(struct matcher *matcher, uint32_t from);
    /* Unless NULL, a quicker way for matcher_mark than `fill`. */
    uint32_t (*mark)(struct matcher *matcher, struct span span, uint64_t *bits);
    /* With that: about how many of its rows it marks in the time that it takes to probe one. */
    uint32_t marks_per_probe;
};

/* NULL if nothing in the segment matches. Unless `scored`, every score is zero. */
typedef struct matcher *matcher_maker(struct match_context *context, const struct query *query,
                                      bool scored);

matcher_maker matcher_new;
/* For a leaf of a chunked field. The first matches chunks; the second matches their rows, each with
 * the score of its best chunk. */
matcher_maker chunk_matcher_new;
matcher_maker chunked_matcher_new;
matcher_maker all_matcher_new;
matcher_maker has_text_matcher_new;
matcher_maker has_vector_matcher_new;
matcher_maker sparse_matcher_new;
matcher_maker prefix_matcher_new;
matcher_maker variants_matcher_new;
matcher_maker tiers_matcher_new;
matcher_maker term_matcher_new;
matcher_maker phrase_matcher_new;
matcher_maker column_matcher_new;
matcher_maker boolean_matcher_new;

/* The `horizon` of a matcher whose bound is the same everywhere. */
uint32_t horizon_at_end(struct matcher *matcher, uint32_t from);

/* Sets the bit of each match, counting from the start of the span. Returns the row to go on from,
 * as `fill` does, and never one within the span. */
uint32_t matcher_mark(struct matcher *matcher, struct span span, uint64_t *bits);
/* Leaves only the bits of matches; or unless `keeps_matches`, only the others. */
void matcher_narrow(struct matcher *matcher, struct span span, bool keeps_matches, uint64_t *bits);

static inline uint32_t count_marks(const uint64_t *bits, size_t word_count)
{
    uint32_t count = 0;
    for (size_t i = 0; i < word_count; i++)
        count += count_bits(bits[i]);
    return count;
}

/* Uninitialised memory that lasts as long as the matchers; NULL on failure. */
void *match_allocate(struct match_context *context, size_t size);

static inline bool match_failed(const struct match_context *context)
{
    return context->error->status != VARVE_OK;
}

/* The same, after a look at the clock. */
static inline bool match_must_end(struct match_context *context)
{
    return match_failed(context) || deadline_check(&context->deadline, context->error) != VARVE_OK;
}

static inline void scores_fill(float *scores, uint32_t count, float value)
{
    for (uint32_t i = 0; i < count; i++)
        scores[i] = value;
}

/* Moves those of `count` matches from `first` on that `keeps` marks to `kept`, and returns where
 * they end. The marks are made in a loop of their own: if each came from a row that was just read,
 * the processor would make every read wait for the last write's address. */
static inline uint32_t matches_keep(const struct matches *matches, uint32_t first, uint32_t count,
                                    const bool *keeps, uint32_t kept)
{
    uint32_t *rows = matches->rows;
    float *scores = matches->scores;
    for (uint32_t i = 0; i < count; i++) {
        rows[kept] = rows[first + i];
        scores[kept] = scores[first + i];
        kept += keeps[i];
    }
    return kept;
}

static inline void matches_drop_hidden(struct matches *matches, const struct match_context *context)
{
    if (!context->allowed)
        return;
    uint32_t kept = 0;
    for (uint32_t done = 0; done < matches->count; done += PROBE_ROWS) {
        uint32_t count = LESSER(matches->count - done, PROBE_ROWS);
        bool keeps[PROBE_ROWS];
        for (uint32_t i = 0; i < count; i++)
            keeps[i] = bitmap_get(context->allowed, matches->rows[done + i]);
        kept = matches_keep(matches, done, count, keeps, kept);
    }
    matches->count = kept;
}

/* Answers a probe of `rows`, given those of them that match. */
static inline void matches_spread(const struct matches *found, const uint32_t *rows, uint32_t count,
                                  float *scores)
{
    uint32_t next = 0;
    for (uint32_t i = 0; i < count; i++)
        scores[i] =
            next < found->count && found->rows[next] == rows[i] ? found->scores[next++] : NO_SCORE;
}
