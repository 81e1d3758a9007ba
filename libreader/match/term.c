#include "libreader/match/term.h"

#define NO_BLOCK UINT32_MAX
/* Over more blocks than this, the whole list's bound is nearly as tight, and far cheaper. */
#define MOST_BOUNDS_READ 32
#define NEAR_BLOCKS 8

struct term_matcher {
    struct matcher base;
    const struct section *section;
    struct length_table lengths;
    struct bm25 bm25;
    /* Unless `scored`, every row scores the weight. */
    bool scored;
    struct postings postings;
    /* Unless NULL, fills leave out the rows that it lacks. */
    struct term_matcher *companion;
    /* Where the last search of the skip table ended. */
    uint32_t near;

    uint32_t opened;
    struct posting_block block;
    bool has_scores;
    bool has_positions;
    /* With a bitmap: a row of the open block, and its place there. */
    uint32_t ranked_row;
    uint32_t ranked_place;
    /* Only for a list of one block, which stores no bound. */
    float best_score;
    float scores[POSTING_ARRAY];
    struct block_positions positions;
    uint32_t out_rows[POSTING_ARRAY];
    float out_scores[POSTING_ARRAY];
};

static struct term_matcher *term_of(struct matcher *matcher)
{
    return (struct term_matcher *)matcher;
}

static bool check(struct term_matcher *term, bool sound)
{
    if (!sound)
        section_describe_damage(term->section, term->base.context->error);
    return sound;
}

static inline bool open_block(struct term_matcher *term, uint32_t index)
{
    if (term->opened == index)
        return true;
    bool sound = check(term, postings_open_block(&term->postings, index, &term->block));
    term->opened = sound ? index : NO_BLOCK;
    postings_prefetch(&term->postings, index + 1);
    term->has_scores = false;
    term->has_positions = false;
    term->ranked_row = term->block.rows[0];
    term->ranked_place = 0;
    return sound;
}

static inline bool load_block(struct term_matcher *term, uint32_t index)
{
    if (!open_block(term, index))
        return false;
    if (term->block.has_rows ||
        check(term, postings_read_rows(&term->postings, index, &term->block)))
        return true;
    term->opened = NO_BLOCK;
    return false;
}

static void score_block(struct term_matcher *term)
{
    if (term->has_scores)
        return;
    term->has_scores = true;
    const struct posting_block *block = &term->block;
    if (!term->scored) {
        scores_fill(term->scores, block->count, term->bm25.weight);
        return;
    }
    uint32_t extras[POSTING_ARRAY];
    kernels->unpack(block->extras, block->frequency_width, block->count, extras);
    kernels->score(&term->bm25, term->lengths, block->rows, extras, block->count, term->scores);
}

/* A list of one block has no skip table, and stays loaded. */
static inline uint32_t last_row_of(const struct term_matcher *term, uint32_t index)
{
    const uint8_t *last_rows = term->postings.last_rows;
    return last_rows ? u32_at(last_rows, index) : term->block.rows[term->block.count - 1];
}

/* Goes on from a block that ends before `row`. The one that is wanted is mostly near. */
static uint32_t leap_to_block(const struct postings *postings, uint32_t index, uint32_t row)
{
    uint32_t left = postings->block_count - index;
    uint32_t reach = NEAR_BLOCKS;
    while (reach < left && u32_at(postings->last_rows, index + reach - 1) < row)
        reach *= NEAR_BLOCKS;
    return index +
           search_u32(postings->last_rows + index * sizeof(uint32_t), LESSER(reach, left), row);
}

/* The first block that ends at or after `row`; the number of blocks if there is none. */
static inline uint32_t find_block(struct term_matcher *term, uint32_t row)
{
    uint32_t count = term->postings.block_count;
    uint32_t index = term->near;
    /* Going back leaves out the block that is known to do, since a lone block has no table. */
    if (index > 0 && last_row_of(term, index - 1) >= row)
        index = search_u32(term->postings.last_rows, index - 1, row);
    else if (index < count && last_row_of(term, index) < row)
        index++;
    if (index < count && last_row_of(term, index) < row)
        index = leap_to_block(&term->postings, index, row);
    term->near = index;
    /* Only a table that is out of order gives a block that ends too early. */
    return index == count || check(term, last_row_of(term, index) >= row) ? index : count;
}

static inline float block_cost(const struct term_matcher *term, uint32_t index)
{
    return bound_cost(postings_bound(&term->postings, index), &term->bm25);
}

/* The first block from `index` on that may hold a score above `floor`. If `*found` is false, it is
 * instead a block that reaches `until`, or the last, and neither it nor any before it does. */
static uint32_t skip_weak_blocks(const struct term_matcher *term, uint32_t index, uint32_t until,
                                 float floor, bool *found)
{
    const struct postings *postings = &term->postings;
    *found = true;
    if (floor < 0 || !postings->bounds || !term->scored)
        return index;
    float limit = cost_limit(floor, &term->bm25);
    /* A conjunction asks about one block at a time. */
    if (last_row_of(term, index) >= until - 1) {
        *found = block_cost(term, index) < limit;
        return index;
    }
    for (;;) {
        uint32_t count = LESSER(postings->block_count - index, MOST_BOUNDS_READ);
        uint32_t weak = kernels->find_cheaper(&term->bm25, postings_bound(postings, index),
                                              count * LINES_IN_BOUND, limit) /
                        LINES_IN_BOUND;
        index += weak;
        if (weak < count && (weak == 0 || last_row_of(term, index - 1) < until - 1))
            return index;
        if (index == postings->block_count || last_row_of(term, index - 1) >= until - 1)
            break;
    }
    *found = false;
    return index - 1;
}

static inline uint32_t place_of(const struct posting_block *block, uint32_t row)
{
    if (row <= block->rows[0])
        return 0;
    uint32_t place = block->count;
    if (row <= block->rows[block->count - 1])
        kernels->locate(block->rows, &row, 1, &place);
    return place;
}

static inline float score_at(const struct term_matcher *term, uint32_t place, uint32_t row)
{
    float frequency = (float)(posting_block_extra(&term->block, place) + 1);
    return bm25_score(&term->bm25, frequency, length_of(term->lengths, row));
}

/* None of the rows lies past the end of the block. Gives each its place there, and lists in `hits`
 * those that the block has, counting from `first`. Returns how many. */
static inline uint32_t find_hits(const struct posting_block *block, const uint32_t *rows,
                                 uint32_t count, uint32_t *places, uint32_t first, uint32_t *hits)
{
    kernels->locate(block->rows, rows, count, places);
    /* Whether a row is there cannot be predicted, so the hits are gathered without a branch. */
    uint32_t hit_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        hits[hit_count] = first + i;
        hit_count += block->rows[places[i]] == rows[i];
    }
    return hit_count;
}

/* Loads the block of the first row, and returns how many of the rows lie within it; 0 past the
 * last. */
static inline uint32_t reach_rows(struct term_matcher *term, const uint32_t *rows, uint32_t count)
{
    uint32_t index = count > 0 ? find_block(term, rows[0]) : term->postings.block_count;
    if (index == term->postings.block_count || !load_block(term, index))
        return 0;
    return search_u32(rows, count, last_row_of(term, index) + 1);
}

/* Lists those of the rows that the term has, by their place in `rows`, and returns how many. */
static uint32_t sift(struct term_matcher *term, const uint32_t *rows, uint32_t count,
                     uint32_t *hits)
{
    uint32_t hit_count = 0;
    uint32_t places[POSTING_ARRAY];
    for (uint32_t done = 0, within; (within = reach_rows(term, rows + done, count - done));
         done += within)
        hit_count += find_hits(&term->block, rows + done, within, places, done, hits + hit_count);
    return hit_count;
}

/* A score needs the row's length, which is far away. Few rows have the companion too, and only
 * those are scored. */
static void select_accompanied(struct term_matcher *term, uint32_t start, uint32_t end, float floor,
                               struct matches *out)
{
    uint32_t hits[POSTING_BLOCK + 1];
    uint32_t hit_count = sift(term->companion, term->block.rows + start, end - start, hits);
    uint32_t count = 0;
    for (uint32_t hit = 0; hit < hit_count; hit++) {
        uint32_t place = start + hits[hit];
        uint32_t row = term->block.rows[place];
        float score = term->scored ? score_at(term, place, row) : term->bm25.weight;
        out->rows[count] = row;
        out->scores[count] = score;
        count += score > floor;
    }
    out->count = count;
}

static uint32_t term_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                          struct matches *out)
{
    struct term_matcher *term = term_of(matcher);
    *out = (struct matches){term->out_rows, term->out_scores, 0};
    uint32_t index = find_block(term, from);
    if (index == term->postings.block_count || (!term->scored && term->bm25.weight <= floor))
        return UINT32_MAX;
    bool found = false;
    index = skip_weak_blocks(term, index, until, floor, &found);
    uint32_t last_row = last_row_of(term, index);
    if (!check(term, last_row >= from && last_row < term->postings.segment_rows))
        return UINT32_MAX;
    if (!found)
        return last_row + 1;
    term->near = index;
    if (!load_block(term, index))
        return UINT32_MAX;

    const struct posting_block *block = &term->block;
    uint32_t start = place_of(block, from);
    uint32_t end = place_of(block, until);
    if (start < end && term->companion) {
        select_accompanied(term, start, end, floor, out);
    } else if (start < end) {
        score_block(term);
        out->count = kernels->select_above(block->rows + start, term->scores + start, end - start,
                                           floor, out->rows, out->scores);
    }
    return end < block->count ? block->rows[end] : last_row + 1;
}

static void term_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count, float *scores)
{
    struct term_matcher *term = term_of(matcher);
    uint32_t places[POSTING_ARRAY];
    uint32_t hits[PROBE_ROWS + 1];
    scores_fill(scores, count, NO_SCORE);
    for (uint32_t within; (within = reach_rows(term, rows, count)); count -= within) {
        uint32_t hit_count = find_hits(&term->block, rows, within, places, 0, hits);
        for (uint32_t hit = 0; hit < hit_count; hit++) {
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): each row adds 0 or 1 hit.
            uint32_t i = hits[hit];
            scores[i] = term->scored ? score_at(term, places[i], rows[i]) : term->bm25.weight;
        }
        rows += within;
        scores += within;
    }
}

/* Opens the block of a row that the bitmap has, and sets `ranked_place` to the row's. */
static inline bool rank_row(struct term_matcher *term, uint32_t row)
{
    if (term->opened == NO_BLOCK || row < term->ranked_row ||
        row > last_row_of(term, term->opened)) {
        uint32_t index = find_block(term, row);
        if (!check(term, index < term->postings.block_count) || !open_block(term, index) ||
            !check(term, term->block.rows[0] <= row))
            return false;
        term->ranked_row = term->block.rows[0];
        term->ranked_place = 0;
    }
    term->ranked_place += bitmap_count_between(term->postings.bitmap, term->ranked_row, row);
    term->ranked_row = row;
    return check(term, term->ranked_place < term->block.count);
}

static void common_term_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                              float *scores)
{
    struct term_matcher *term = term_of(matcher);
    const uint8_t *bitmap = term->postings.bitmap;
    const float plain_scores[] = {NO_SCORE, term->scored ? NO_SCORE : term->bm25.weight};
    uint32_t hits[PROBE_ROWS + 1];
    uint32_t hit_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool has_it = bitmap_has(bitmap, rows[i]);
        scores[i] = plain_scores[has_it];
        hits[hit_count] = i;
        hit_count += has_it;
    }
    // NOLINTBEGIN(clang-analyzer-core.uninitialized.ArraySubscript): each row adds 0 or 1 hit.
    for (uint32_t hit = 0; term->scored && hit < hit_count && rank_row(term, rows[hits[hit]]);
         hit++)
        scores[hits[hit]] = score_at(term, term->ranked_place, rows[hits[hit]]);
    // NOLINTEND(clang-analyzer-core.uninitialized.ArraySubscript)
}

static uint32_t term_mark(struct matcher *matcher, struct span span, uint64_t *bits)
{
    struct term_matcher *term = term_of(matcher);
    const struct posting_block *block = &term->block;
    for (uint32_t from = span.from; from < span.until;) {
        uint32_t index = find_block(term, from);
        if (index == term->postings.block_count || !load_block(term, index))
            return UINT32_MAX;
        uint32_t start = place_of(block, from);
        uint32_t end = place_of(block, span.until);
        bitmap_set_each(bits, span.from, block->rows + start, end - start);
        if (end < block->count)
            return block->rows[end];
        from = block->rows[block->count - 1] + 1;
    }
    return span.until;
}

static uint32_t common_term_mark(struct matcher *matcher, struct span span, uint64_t *bits)
{
    bitmap_or(bits, term_of(matcher)->postings.bitmap + span.from / 8, span_words(span));
    return span.until;
}

static float only_block_bound(struct term_matcher *term, uint32_t from, uint32_t until)
{
    if (place_of(&term->block, from) == place_of(&term->block, until))
        return NO_SCORE;
    if (term->best_score < 0) {
        score_block(term);
        for (uint32_t i = 0; i < term->block.count; i++)
            term->best_score = GREATER(term->best_score, term->scores[i]);
    }
    return term->best_score;
}

static float term_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    struct term_matcher *term = term_of(matcher);
    const struct postings *postings = &term->postings;
    if (!postings->bounds)
        return only_block_bound(term, from, until);
    uint32_t index = find_block(term, from);
    if (index == postings->block_count)
        return NO_SCORE;
    if (!term->scored)
        return term->bm25.weight;
    if (index + MOST_BOUNDS_READ < postings->block_count &&
        last_row_of(term, index + MOST_BOUNDS_READ) < until)
        return bound_score(bound_cost(postings->list_bound, &term->bm25), &term->bm25);
    float cost = block_cost(term, index);
    while (index + 1 < postings->block_count && last_row_of(term, index) < until - 1) {
        float next = block_cost(term, ++index);
        cost = LESSER(cost, next);
    }
    return bound_score(cost, &term->bm25);
}

static uint32_t term_horizon(struct matcher *matcher, uint32_t from)
{
    struct term_matcher *term = term_of(matcher);
    uint32_t index = find_block(term, from);
    if (index == term->postings.block_count)
        return term->postings.segment_rows;
    return LESSER(last_row_of(term, index), term->postings.segment_rows - 1) + 1;
}

static const struct matcher_ops term_ops = {
    .fill = term_fill,
    .probe = term_probe,
    .bound = term_bound,
    .horizon = term_horizon,
    .mark = term_mark,
    .marks_per_probe = 4,
};

static const struct matcher_ops common_term_ops = {
    .fill = term_fill,
    .probe = common_term_probe,
    .bound = term_bound,
    .horizon = term_horizon,
    .mark = common_term_mark,
    .marks_per_probe = BITMAP_MARKS_PER_PROBE,
};

bool term_matcher_is_common(const struct matcher *matcher)
{
    return matcher->ops == &common_term_ops;
}

bool matcher_is_term(const struct matcher *matcher)
{
    return matcher->ops->fill == term_fill;
}

void term_matcher_accompany(struct matcher *lead, struct matcher *other)
{
    /* A common term would leave too many rows to be worth asking. */
    if (matcher_is_term(lead) && other->ops == &term_ops && !term_of(lead)->companion)
        term_of(lead)->companion = term_of(other);
}

uint32_t term_matcher_skip(struct matcher *matcher, uint32_t from, uint32_t until, float floor)
{
    if (!matcher_is_term(matcher) || floor < 0)
        return from;
    struct term_matcher *term = term_of(matcher);
    uint32_t first = find_block(term, from);
    if (first == term->postings.block_count)
        return UINT32_MAX;
    bool found = false;
    term->near = skip_weak_blocks(term, first, until, floor, &found);
    uint32_t end = term->near + !found;
    uint32_t passed = end > first ? last_row_of(term, end - 1) + 1 : from;
    return GREATER(from, passed);
}

uint32_t term_matcher_positions(struct matcher *matcher, uint32_t row, struct buffer *out)
{
    struct term_matcher *term = term_of(matcher);
    if (term->postings.bitmap ? !rank_row(term, row) : term->opened == NO_BLOCK)
        return 0;
    uint32_t place = term->postings.bitmap ? term->ranked_place : place_of(&term->block, row);
    if (!check(term, place < term->block.count))
        return 0;
    if (!term->has_positions && !check(term, block_positions_open(&term->positions, &term->block)))
        return 0;
    term->has_positions = true;
    uint32_t count = term->positions.starts[place + 1] - term->positions.starts[place];
    uint32_t *positions = (void *)buffer_reserve(out, count * sizeof *positions);
    if (!positions) {
        (void)fail_memory(matcher->context->error);
        return 0;
    }
    block_positions_read(&term->positions, place, positions);
    out->size += count * sizeof *positions;
    return count;
}

static struct matcher *open_term(struct match_context *context, const struct section *section,
                                 const struct term_info *info, struct bm25 bm25, bool scored)
{
    struct term_matcher *term = match_allocate(context, sizeof *term);
    if (!term)
        return NULL;
    term->base = (struct matcher){&term_ops, context, info->rows};
    term->section = section;
    term->lengths = text_section_of(section)->lengths;
    term->bm25 = bm25;
    term->scored = scored;
    term->near = 0;
    term->companion = NULL;
    term->opened = NO_BLOCK;
    term->best_score = NO_SCORE;
    if (!check(term, postings_open(&term->postings, info, context->rows)))
        return NULL;
    term->base.ops = term->postings.bitmap ? &common_term_ops : &term_ops;
    return term->postings.last_rows || load_block(term, 0) ? &term->base : NULL;
}

struct matcher *postings_matcher_new(struct match_context *context, const struct section *section,
                                     const struct term_info *info, float score)
{
    return open_term(context, section, info, (struct bm25){.weight = score}, false);
}

struct matcher *term_matcher_for(struct match_context *context, const struct query *leaf,
                                 uint32_t index, bool scored)
{
    const struct term_info *info = &leaf->terms[index].found[context->segment_number];
    if (info->rows == 0)
        return NULL;
    return open_term(context, segment_section(context->segment, leaf->field, REPRESENTATION_TEXT),
                     info, scored ? leaf->bm25 : (struct bm25){0}, scored);
}

struct matcher *term_matcher_new(struct match_context *context, const struct query *query,
                                 bool scored)
{
    return term_matcher_for(context, query, 0, scored);
}
