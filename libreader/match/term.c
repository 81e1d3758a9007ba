#include "libreader/match/term.h"

#define NO_BLOCK UINT32_MAX
/* Over more blocks than this, the whole list's bound is nearly as tight, and far cheaper. */
#define MOST_BOUNDS_READ 32

struct term_matcher {
    struct matcher base;
    const struct section *section;
    struct length_table lengths;
    struct bm25 bm25;
    bool scored;
    struct postings postings;
    /* Where the last search of the skip table ended. */
    uint32_t near;

    uint32_t loaded;
    struct posting_block block;
    bool has_scores;
    bool has_positions;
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

static inline bool load_block(struct term_matcher *term, uint32_t index)
{
    if (term->loaded == index)
        return true;
    bool sound = check(term, postings_read_block(&term->postings, index, &term->block));
    term->loaded = sound ? index : NO_BLOCK;
    term->has_scores = false;
    term->has_positions = false;
    return sound;
}

static void score_block(struct term_matcher *term)
{
    if (term->has_scores)
        return;
    term->has_scores = true;
    const struct posting_block *block = &term->block;
    if (!term->scored) {
        scores_fill(term->scores, block->count, 0);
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
        index +=
            search_u32(term->postings.last_rows + index * sizeof(uint32_t), count - index, row);
    term->near = index;
    /* Only a table that is out of order gives a block that ends too early. */
    return index == count || check(term, last_row_of(term, index) >= row) ? index : count;
}

static inline float block_cost(const struct term_matcher *term, uint32_t index)
{
    return bound_cost(postings_bound(&term->postings, index), &term->bm25);
}

/* The first block from `index` on that may hold a score above `floor`, or that reaches `until`. */
static uint32_t skip_weak_blocks(const struct term_matcher *term, uint32_t index, uint32_t until,
                                 float floor, bool *found)
{
    *found = true;
    if (floor < 0 || !term->postings.bounds)
        return index;
    for (; bound_score(block_cost(term, index), &term->bm25) <= floor; index++) {
        if (index + 1 == term->postings.block_count || last_row_of(term, index) >= until - 1) {
            *found = false;
            break;
        }
    }
    return index;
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

static uint32_t term_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                          struct matches *out)
{
    struct term_matcher *term = term_of(matcher);
    *out = (struct matches){term->out_rows, term->out_scores, 0};
    uint32_t index = find_block(term, from);
    if (index == term->postings.block_count)
        return UINT32_MAX;
    bool found = false;
    index = skip_weak_blocks(term, index, until, floor, &found);
    term->near = index;
    uint32_t last_row = last_row_of(term, index);
    if (!check(term, last_row >= from && last_row < term->postings.segment_rows))
        return UINT32_MAX;
    if (!found)
        return last_row + 1;
    if (!load_block(term, index))
        return UINT32_MAX;

    const struct posting_block *block = &term->block;
    uint32_t start = place_of(block, from);
    uint32_t end = place_of(block, until);
    if (start < end) {
        score_block(term);
        out->count = kernels->select_above(block->rows + start, term->scores + start, end - start,
                                           floor, out->rows, out->scores);
    }
    return end < block->count ? block->rows[end] : last_row + 1;
}

/* None of the rows lies past the end of the loaded block. */
static void probe_block(struct term_matcher *term, const uint32_t *rows, uint32_t count,
                        float *scores)
{
    const struct posting_block *block = &term->block;
    uint32_t places[POSTING_ARRAY];
    kernels->locate(block->rows, rows, count, places);
    /* Whether a row is there cannot be predicted, so the hits are gathered without a branch. */
    uint32_t hits[PROBE_ROWS + 1];
    uint32_t hit_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        scores[i] = NO_SCORE;
        hits[hit_count] = i;
        hit_count += block->rows[places[i]] == rows[i];
    }
    for (uint32_t hit = 0; hit < hit_count; hit++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): each row adds 0 or 1 hit.
        uint32_t i = hits[hit];
        float frequency = (float)(posting_block_extra(block, places[i]) + 1);
        scores[i] = term->scored
                        ? bm25_score(&term->bm25, frequency, length_of(term->lengths, rows[i]))
                        : 0;
    }
}

static void term_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count, float *scores)
{
    struct term_matcher *term = term_of(matcher);
    uint32_t done = 0;
    while (done < count) {
        uint32_t index = find_block(term, rows[done]);
        if (index == term->postings.block_count || !load_block(term, index))
            break;
        uint32_t within = search_u32(rows + done, count - done, last_row_of(term, index) + 1);
        probe_block(term, rows + done, within, scores + done);
        done += within;
    }
    scores_fill(scores + done, count - done, NO_SCORE);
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

static const struct matcher_ops term_ops = {term_fill, term_probe, term_bound, term_horizon};

uint32_t term_matcher_positions(struct matcher *matcher, uint32_t row, struct buffer *out)
{
    struct term_matcher *term = term_of(matcher);
    if (!term->has_positions && !check(term, block_positions_open(&term->positions, &term->block)))
        return 0;
    term->has_positions = true;
    uint32_t place = place_of(&term->block, row);
    if (!check(term, place < term->block.count))
        return 0;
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

struct matcher *term_matcher_for(struct match_context *context, const struct query *leaf,
                                 uint32_t index, bool scored)
{
    const struct term_info *info = &leaf->terms[index].found[context->segment_number];
    struct term_matcher *term = info->rows > 0 ? match_allocate(context, sizeof *term) : NULL;
    if (!term)
        return NULL;
    term->base = (struct matcher){&term_ops, context, info->rows};
    term->section = segment_section(context->segment, leaf->field, REPRESENTATION_TEXT);
    term->lengths = text_section_of(term->section)->lengths;
    term->bm25 = leaf->bm25;
    term->scored = scored;
    term->near = 0;
    term->loaded = NO_BLOCK;
    term->best_score = NO_SCORE;
    if (!check(term, postings_open(&term->postings, info, context->rows)))
        return NULL;
    return term->postings.last_rows || load_block(term, 0) ? &term->base : NULL;
}

struct matcher *term_matcher_new(struct match_context *context, const struct query *query,
                                 bool scored)
{
    return term_matcher_for(context, query, 0, scored);
}
