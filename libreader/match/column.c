/* Matches a test of a column's values. A set of keys, or of rare keywords, is looked up. Anything
 * else is scanned, a window at a time and only where it is asked for; a block's least and greatest
 * values often settle all of it. Either way, a row that an overlay has is judged by that alone. */
#include "io/format/values/values.h"
#include "libreader/match/constant.h"
#include "libreader/view/columns.h"

#define NO_WINDOW UINT32_MAX
/* With more of the rows than one in this many, scanning where it is needed beats decoding postings.
 */
#define LOOK_UP_BELOW_ONE_IN 8
/* A probe judges whole windows once its rows are at most this far apart. */
#define DENSE_PROBE_GAP 6
#define CACHED_CODES 512

enum verdict {
    UNKNOWN,
    FAILS,
    PASSES,
};

struct column_matcher {
    struct matcher base;
    const struct column_test *test;
    struct column_cursor *cursor;
    float score;
    uint32_t window;
    uint64_t bits[WINDOW_WORDS];
    /* Whether each string of a block that has repeats passes. */
    uint8_t verdicts[CACHED_CODES];
    uint32_t out_rows[WINDOW_ROWS];
    float out_scores[WINDOW_ROWS];
};

static bool any_passes(const struct column_test *test, struct row_values values)
{
    for (uint32_t i = 0; i < values.count; i++)
        if (column_test_passes(test, row_value(values, i)))
            return true;
    return false;
}

static enum verdict judge_block(const struct column_test *test, const struct column_block *block)
{
    if (block->shape == SHAPE_EMPTY || column_test_is_below(test, &block->greatest) ||
        column_test_is_above(test, &block->least))
        return FAILS;
    bool is_within =
        !column_test_is_below(test, &block->least) && !column_test_is_above(test, &block->greatest);
    return is_within && test->value_count <= 1 && block->shape == SHAPE_ONE_EACH ? PASSES : UNKNOWN;
}

/* A test of numbers as one comparison: a number passes if it is at most `span` above `lower`. */
struct number_range {
    uint64_t lower;
    uint64_t span;
    bool is_empty;
};

static struct number_range range_of(const struct column_test *test)
{
    uint64_t lower = test->lower.is_set ? test->lower.value.number : 0;
    uint64_t upper = test->upper.is_set ? test->upper.value.number : UINT64_MAX;
    bool is_empty = __builtin_add_overflow(
        lower, test->lower.is_set && !test->lower.is_included ? 1U : 0U, &lower);
    is_empty |= __builtin_sub_overflow(
        upper, test->upper.is_set && !test->upper.is_included ? 1U : 0U, &upper);
    return (struct number_range){lower, upper - lower, is_empty || lower > upper};
}

static void judge_numbers(struct column_matcher *column, struct piece piece)
{
    struct number_range range = range_of(column->test);
    const struct column_block block = *piece.block;
    for (uint32_t place = piece.first; place < piece.end && !range.is_empty;) {
        uint32_t word_end = LESSER((place | 63) + 1, piece.end);
        uint64_t *word = &column->bits[place / 64];
        uint64_t bits = 0;
        for (; place < word_end; place++)
            bits |= (uint64_t)(column_block_number(&block, place + piece.shift) - range.lower <=
                               range.span)
                    << (place % 64);
        *word |= bits;
    }
}

static void judge_codes(struct column_matcher *column, struct piece piece)
{
    struct column_block *block = piece.block;
    for (uint32_t code = 0; code < block->string_count; code++)
        column->verdicts[code] = column_test_passes(
            column->test, (struct column_value){.string = column_block_string(block, code)});
    for (uint32_t place = piece.first; place < piece.end; place++) {
        struct row_values values = column_block_row(block, place + piece.shift);
        uint64_t passes = 0;
        for (uint32_t i = 0; i < values.count; i++)
            passes |= column->verdicts[column_block_code(block, values.first + i)];
        column->bits[place / 64] |= passes << (place % 64);
    }
}

static void judge_piece(struct column_matcher *column, struct piece piece)
{
    struct column_block *block = piece.block;
    enum verdict verdict = judge_block(column->test, block);
    if (verdict == FAILS)
        return;
    if (verdict == PASSES) {
        for (uint32_t word = piece.first / 64; word * 64 < piece.end; word++)
            column->bits[word] |= window_span(word, piece.first, piece.end);
    } else if (block->kind == COLUMN_NUMBERS && block->shape == SHAPE_ONE_EACH &&
               column->test->value_count <= 1) {
        judge_numbers(column, piece);
    } else if (column_block_has_repeats(block) && block->string_count <= CACHED_CODES) {
        judge_codes(column, piece);
    } else {
        for (uint32_t place = piece.first; place < piece.end; place++)
            if (any_passes(column->test, column_block_row(block, place + piece.shift)))
                bitmap_set(column->bits, place);
    }
}

/* `bits` are the window's own. */
static void judge_patches(struct column_cursor *cursor, const struct column_test *test,
                          uint32_t window, uint64_t *bits)
{
    if (cursor->source.overlay_count == 0)
        return;
    column_cursor_enter(cursor, window);
    for (size_t word = 0; word < WINDOW_WORDS; word++)
        bits[word] &= ~cursor->patched[word];
    bool is_range = field_has_one_number(cursor->source.field) && test->value_count <= 1;
    struct number_range range = range_of(test);
    EACH_PLACE (place, cursor->patched) {
        struct row_values values = column_cursor_patch(cursor, place);
        bool passes =
            is_range && values.count > 0 && !range.is_empty
                ? column_block_number(values.block, values.first) - range.lower <= range.span
                : any_passes(test, values);
        bits[place / 64] |= (uint64_t)passes << (place % 64);
    }
}

static void judge_window(struct column_matcher *column, uint32_t window)
{
    if (column->window == window)
        return;
    struct column_cursor *cursor = column->cursor;
    column->window = window;
    memset(column->bits, 0, sizeof column->bits);
    if (match_must_end(column->base.context))
        return;
    for (struct piece piece = {0}; column_cursor_next_piece(cursor, window, NULL, &piece);)
        judge_piece(column, piece);
    judge_patches(cursor, column->test, window, column->bits);
    column_cursor_check(cursor, column->base.context->error);
}

static uint32_t column_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                            struct matches *out)
{
    struct column_matcher *column = (struct column_matcher *)matcher;
    *out = (struct matches){column->out_rows, column->out_scores, 0};
    if (column->score <= floor)
        return UINT32_MAX;
    uint32_t start = from - from % WINDOW_ROWS;
    until = LESSER(until, start + WINDOW_ROWS);
    judge_window(column, from / WINDOW_ROWS);
    uint32_t count = 0;
    for (uint32_t word = (from - start) / 64; start + word * 64 < until; word++)
        for (uint64_t bits = column->bits[word] & window_span(word, from - start, until - start);
             bits != 0;)
            column->out_rows[count++] = start + word * 64 + take_lowest_bit(&bits);
    scores_fill(out->scores, count, column->score);
    out->count = count;
    return until;
}

static void column_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                         float *scores)
{
    struct column_matcher *column = (struct column_matcher *)matcher;
    if (match_must_end(matcher->context)) {
        scores_fill(scores, count, NO_SCORE);
        return;
    }
    bool is_dense = count >= PROBE_ROWS / 2 && rows[count - 1] - rows[0] <= count * DENSE_PROBE_GAP;
    for (uint32_t i = 0; i < count; i++) {
        if (is_dense)
            judge_window(column, rows[i] / WINDOW_ROWS);
        bool passes = column->window == rows[i] / WINDOW_ROWS
                          ? bitmap_get(column->bits, rows[i] % WINDOW_ROWS)
                          : any_passes(column->test, column_cursor_get(column->cursor, rows[i]));
        scores[i] = passes ? column->score : NO_SCORE;
    }
    column_cursor_check(column->cursor, matcher->context->error);
}

static float column_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    (void)from;
    (void)until;
    return ((struct column_matcher *)matcher)->score;
}

static uint32_t column_horizon(struct matcher *matcher, uint32_t from)
{
    (void)from;
    return matcher->context->rows;
}

static const struct matcher_ops column_ops = {column_fill, column_probe, column_bound,
                                              column_horizon};

static struct matcher *look_up_keys(struct match_context *context, const struct query *query,
                                    bool scored)
{
    const struct section *keys = context->segment->keys;
    struct index_id index = artifact_index(keys->artifact);
    uint64_t *bitmap = NULL;
    for (size_t i = 0; i < query->test->value_count && !match_failed(context); i++) {
        struct bytes key = query->test->values[i].string;
        struct key_match match;
        if (keys_find(keys, key, key_hash(&index, key), &match, context->error) != VARVE_OK ||
            !match.found)
            continue;
        bitmap = bitmap ? bitmap : match_new_bitmap(context);
        if (bitmap)
            bitmap_set(bitmap, match.row);
    }
    return bitmap ? constant_matcher_new(context, query, scored, bitmap, query->test->value_count)
                  : NULL;
}

/* The postings of the set's values, or NULL if a scan is the better way. */
static struct term_info *find_postings(struct match_context *context,
                                       const struct column_source *source,
                                       const struct column_test *test, uint64_t *rows)
{
    if (!source->postings || !test->values)
        return NULL;
    struct term_info *found = match_allocate(context, test->value_count * sizeof *found);
    for (size_t i = 0; found && i < test->value_count; i++) {
        if (!value_has_postings(test->values[i].string) ||
            text_find_term(source->postings, test->values[i].string, &found[i], context->error) !=
                VARVE_OK)
            return NULL;
        *rows += found[i].rows;
    }
    return *rows <= source->rows / LOOK_UP_BELOW_ONE_IN ? found : NULL;
}

static uint64_t *mark_postings(struct match_context *context, struct column_cursor *cursor,
                               const struct column_test *test, const struct term_info *found)
{
    const struct column_source *source = &cursor->source;
    uint64_t *bitmap = match_new_bitmap(context);
    for (size_t i = 0; bitmap && i < test->value_count; i++)
        if (found[i].rows > 0 && !postings_mark_rows(&found[i], source->rows, bitmap))
            section_describe_damage(source->postings, context->error);
    for (uint32_t row = column_cursor_next_patched(cursor, 0); bitmap && row != NO_MORE_ROWS;) {
        uint32_t window = row / WINDOW_ROWS;
        judge_patches(cursor, test, window, bitmap + (size_t)window * WINDOW_WORDS);
        row = column_cursor_next_patched(cursor, (window + 1) * WINDOW_ROWS);
    }
    column_cursor_check(cursor, context->error);
    return bitmap;
}

struct matcher *column_matcher_new(struct match_context *context, const struct query *query,
                                   bool scored)
{
    if (query->field->number == context->segment->schema->key && query->test->values)
        return look_up_keys(context, query, scored);
    struct column_source source = segment_state_column(context->state, query->field);
    uint64_t rows = 0;
    const struct term_info *found = find_postings(context, &source, query->test, &rows);
    if (source.overlay_count == 0 && (!source.base || (found && rows == 0)))
        return NULL;
    struct column_cursor *cursor = column_cursor_new(context->arena, &source);
    if (!cursor) {
        (void)fail_memory(context->error);
        return NULL;
    }
    if (found) {
        uint64_t *bitmap = mark_postings(context, cursor, query->test, found);
        return bitmap ? constant_matcher_new(context, query, scored, bitmap, rows + 1) : NULL;
    }
    struct column_matcher *column = match_allocate(context, sizeof *column);
    if (!column)
        return NULL;
    column->base = (struct matcher){&column_ops, context, source.rows};
    column->test = query->test;
    column->cursor = cursor;
    column->score = scored ? query->bm25.weight : 0;
    column->window = NO_WINDOW;
    return &column->base;
}
