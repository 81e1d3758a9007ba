/* Matches a phrase. It occurs no more often than any of its words, so each word's own score, at the
 * phrase's weight, bounds it. Positions are read only for rows that pass all of those bounds. */
#include <float.h>

#include "libreader/match/term.h"

#define NO_WORD UINT32_MAX
#define POSITIONS_BETWEEN_LOOKS 65536

struct phrase_word {
    struct matcher *term;
    /* Its place in the phrase. */
    uint32_t offset;
    /* The next word of the phrase that is the same term. */
    uint32_t twin;
    /* Its positions in the row at hand, as places in the context's buffer. */
    uint32_t at;
    uint32_t end;
};

struct phrase_matcher {
    struct matcher base;
    const struct query *query;
    struct length_table lengths;
    uint32_t count;
    /* In the order of the phrase. */
    struct phrase_word *words;
    /* Rarest first. */
    struct phrase_word **by_cost;
    /* Positions visited since the last look at the clock. */
    uint32_t visited;
};

static struct phrase_matcher *phrase_of(struct matcher *matcher)
{
    return (struct phrase_matcher *)matcher;
}

/* False once the search is out of time. One long row may take longer than that. */
static bool may_visit(struct phrase_matcher *phrase, uint32_t positions)
{
    phrase->visited += positions;
    if (phrase->visited < POSITIONS_BETWEEN_LOOKS)
        return true;
    if (match_must_end(phrase->base.context))
        return false;
    phrase->visited = 0;
    return true;
}

static bool read_positions(struct phrase_matcher *phrase, struct phrase_word *word, uint32_t row,
                           struct buffer *buffer)
{
    word->at = (uint32_t)BUFFER_COUNT(buffer, uint32_t);
    word->end = word->at + term_matcher_positions(word->term, row, buffer);
    return word->end > word->at && may_visit(phrase, word->end - word->at);
}

/* Keeps those positions of `lead` at which `word` stands where the phrase wants it. */
static void keep_aligned(uint32_t *positions, struct phrase_word *lead,
                         const struct phrase_word *word)
{
    uint32_t kept = lead->at;
    uint32_t i = lead->at;
    uint32_t j = word->at;
    while (i < lead->end && j < word->end) {
        uint32_t wanted = positions[i] + word->offset;
        uint32_t found = positions[j] + lead->offset;
        positions[kept] = positions[i];
        kept += wanted == found;
        i += wanted <= found;
        j += found <= wanted;
    }
    lead->end = kept;
}

static float exact_frequency(struct phrase_matcher *phrase, uint32_t row, struct buffer *buffer)
{
    struct phrase_word *lead = phrase->by_cost[0];
    if (!read_positions(phrase, lead, row, buffer))
        return 0;
    for (uint32_t i = 1; i < phrase->count && lead->end > lead->at; i++) {
        if (!read_positions(phrase, phrase->by_cost[i], row, buffer))
            return 0;
        keep_aligned(BUFFER_ITEMS(buffer, uint32_t), lead, phrase->by_cost[i]);
        buffer->size = lead->end * sizeof(uint32_t);
    }
    return (float)(lead->end - lead->at);
}

/* One occurrence cannot serve two words, so a repeated word pushes its twins on ahead of itself.
 * False once any has run out. */
static bool separate_twins(struct phrase_word *words, uint32_t index, const uint32_t *positions)
{
    for (struct phrase_word *word = &words[index]; word->at < word->end;
         word = &words[word->twin]) {
        if (word->twin == NO_WORD)
            return true;
        struct phrase_word *twin = &words[word->twin];
        if (positions[twin->at] > positions[word->at])
            return true;
        while (twin->at < twin->end && positions[twin->at] <= positions[word->at])
            twin->at++;
    }
    return false;
}

/* Sweeps over the places at which each word would have the phrase start. Where they lie within the
 * slop of each other there is a match, which counts for less the wider it is. */
static float sweep(struct phrase_matcher *phrase, const uint32_t *positions)
{
    float frequency = 0;
    uint32_t earliest = 0;
    do {
        int64_t least = INT64_MAX;
        int64_t greatest = INT64_MIN;
        for (uint32_t i = 0; i < phrase->count; i++) {
            int64_t start = (int64_t)positions[phrase->words[i].at] - i;
            earliest = start < least ? i : earliest;
            least = LESSER(least, start);
            greatest = GREATER(greatest, start);
        }
        if (greatest - least <= phrase->query->slop)
            frequency += 1 / (float)(1 + greatest - least);
        phrase->words[earliest].at++;
    } while (separate_twins(phrase->words, earliest, positions) &&
             may_visit(phrase, phrase->count));
    return frequency;
}

static float sloppy_frequency(struct phrase_matcher *phrase, uint32_t row, struct buffer *buffer)
{
    /* Twins share their positions, so the buffer never holds more than the row has. */
    const struct phrase_word *before = NULL;
    for (uint32_t i = 0; i < phrase->count; i++) {
        struct phrase_word *word = phrase->by_cost[i];
        if (before && before->twin == word->offset) {
            word->at = before->at;
            word->end = before->end;
        } else if (!read_positions(phrase, word, row, buffer)) {
            return 0;
        }
        before = word;
    }
    for (uint32_t i = 0; i < phrase->count; i++)
        if (!separate_twins(phrase->words, i, BUFFER_ITEMS(buffer, uint32_t)))
            return 0;
    return sweep(phrase, BUFFER_ITEMS(buffer, uint32_t));
}

static float score_row(struct phrase_matcher *phrase, uint32_t row, float bound)
{
    struct buffer *buffer = phrase->base.context->positions;
    buffer_reset(buffer);
    float frequency =
        (phrase->query->slop > 0 ? sloppy_frequency : exact_frequency)(phrase, row, buffer);
    if (frequency == 0)
        return NO_SCORE;
    if (bound == 0)
        return 0;
    float score = bm25_score(&phrase->query->bm25, frequency, length_of(phrase->lengths, row));
    return LESSER(score, bound);
}

/* Lowers each bound to the word's score, and drops the rows that then cannot pass `floor`. */
static void filter_by_word(struct matcher *term, struct matches *rows, float floor)
{
    float scores[PROBE_ROWS];
    term->ops->probe(term, rows->rows, rows->count, scores);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rows->count; i++) {
        float bound = LESSER(scores[i], rows->scores[i]);
        rows->rows[kept] = rows->rows[i];
        rows->scores[kept] = bound;
        kept += bound > floor;
    }
    rows->count = kept;
}

/* A common word is reached through its bitmap, and needs no stretches. */
static uint32_t horizon_of_words(struct phrase_matcher *phrase, uint32_t first_word, uint32_t from)
{
    uint32_t end = UINT32_MAX;
    for (uint32_t i = first_word; i < phrase->count; i++) {
        struct matcher *term = phrase->by_cost[i]->term;
        uint32_t horizon = term_matcher_is_common(term) ? end : term->ops->horizon(term, from);
        end = LESSER(end, horizon);
    }
    return end;
}

static float bound_of_words(struct phrase_matcher *phrase, uint32_t first_word, uint32_t from,
                            uint32_t until)
{
    float least = FLT_MAX;
    for (uint32_t i = first_word; i < phrase->count; i++) {
        struct matcher *term = phrase->by_cost[i]->term;
        float bound = term->ops->bound(term, from, until);
        least = LESSER(least, bound);
    }
    return least;
}

/* Turns candidates, whose scores are bounds, into the matches above `floor`. The words before
 * `first_word` are known to be in every row. Rows go in stretches that lie within one block of
 * each word, so that no block is decoded twice. */
static void confirm(struct phrase_matcher *phrase, uint32_t first_word, struct matches *all,
                    float floor)
{
    matches_drop_hidden(all, phrase->base.context);
    if (match_must_end(phrase->base.context))
        all->count = 0;
    uint32_t kept = 0;
    for (uint32_t done = 0; done < all->count;) {
        uint32_t from = all->rows[done];
        uint32_t until = horizon_of_words(phrase, first_word, from);
        uint32_t count = search_u32(all->rows + done, all->count - done, until);
        struct matches part = {all->rows + done, all->scores + done, count};
        done += count;
        if (floor >= 0 && until < UINT32_MAX &&
            bound_of_words(phrase, first_word, from, part.rows[count - 1] + 1) <= floor)
            continue;
        for (uint32_t i = first_word; i < phrase->count && part.count > 0; i++)
            filter_by_word(phrase->by_cost[i]->term, &part, floor);
        for (uint32_t i = 0; i < part.count; i++) {
            float score = score_row(phrase, part.rows[i], part.scores[i]);
            all->rows[kept] = part.rows[i];
            all->scores[kept] = score;
            kept += score > floor;
        }
    }
    all->count = kept;
}

static uint32_t phrase_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                            struct matches *out)
{
    struct phrase_matcher *phrase = phrase_of(matcher);
    struct matcher *lead = phrase->by_cost[0]->term;
    uint32_t next = lead->ops->fill(lead, from, until, floor, out);
    confirm(phrase, 1, out, floor);
    return next;
}

static void phrase_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                         float *scores)
{
    uint32_t found_rows[PROBE_ROWS];
    float found_scores[PROBE_ROWS] = {0};
    memcpy(found_rows, rows, count * sizeof *rows);
    scores_fill(found_scores, count, FLT_MAX);
    struct matches found = {found_rows, found_scores, count};
    confirm(phrase_of(matcher), 0, &found, NO_SCORE);
    matches_spread(&found, rows, count, scores);
}

static float phrase_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    return bound_of_words(phrase_of(matcher), 0, from, until);
}

static uint32_t phrase_horizon(struct matcher *matcher, uint32_t from)
{
    struct matcher *lead = phrase_of(matcher)->by_cost[0]->term;
    return lead->ops->horizon(lead, from);
}

static const struct matcher_ops phrase_ops = {
    .fill = phrase_fill,
    .probe = phrase_probe,
    .bound = phrase_bound,
    .horizon = phrase_horizon,
};

/* Equal terms have the same postings, so they end up side by side, in the order of the phrase. */
static int compare_words(const void *left, const void *right, void *context)
{
    const struct phrase_matcher *phrase = context;
    const struct phrase_word *a = *(struct phrase_word *const *)left;
    const struct phrase_word *b = *(struct phrase_word *const *)right;
    if (a->term->cost != b->term->cost)
        return ORDER(a->term->cost, b->term->cost);
    int order =
        bytes_compare(phrase->query->terms[a->offset].text, phrase->query->terms[b->offset].text);
    return order != 0 ? order : ORDER(a->offset, b->offset);
}

static void order_words(struct phrase_matcher *phrase)
{
    const struct query_term *terms = phrase->query->terms;
    qsort_r(phrase->by_cost, phrase->count, sizeof *phrase->by_cost, compare_words, phrase);
    for (uint32_t i = 1; i < phrase->count; i++)
        if (bytes_equal(terms[phrase->by_cost[i - 1]->offset].text,
                        terms[phrase->by_cost[i]->offset].text))
            phrase->by_cost[i - 1]->twin = phrase->by_cost[i]->offset;
}

struct matcher *phrase_matcher_new(struct match_context *context, const struct query *query,
                                   bool scored)
{
    uint32_t count = query->term_count;
    for (uint32_t i = 0; i < count; i++)
        if (query->terms[i].found[context->segment_number].rows == 0)
            return NULL;
    struct phrase_matcher *phrase = match_allocate(context, sizeof *phrase);
    struct phrase_word *words = match_allocate(context, count * sizeof *words);
    struct phrase_word **by_cost = match_allocate(context, count * sizeof *by_cost);
    if (!phrase || !words || !by_cost)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        words[i] = (struct phrase_word){
            .term = term_matcher_for(context, query, i, scored), .offset = i, .twin = NO_WORD};
        by_cost[i] = &words[i];
        if (!words[i].term)
            return NULL;
    }
    const struct section *section =
        segment_section(context->segment, query->field, REPRESENTATION_TEXT);
    *phrase = (struct phrase_matcher){.query = query,
                                      .lengths = text_section_of(section)->lengths,
                                      .count = count,
                                      .words = words,
                                      .by_cost = by_cost};
    order_words(phrase);
    if (count > 1)
        term_matcher_accompany(by_cost[0]->term, by_cost[1]->term);
    phrase->base = (struct matcher){&phrase_ops, context, by_cost[0]->term->cost};
    return &phrase->base;
}
