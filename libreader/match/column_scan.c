#include "libreader/match/column_scan.h"

#include "libreader/match/constant.h"

#define NO_WINDOW UINT32_MAX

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
    /* One for each of the column's shared strings; made when it is first needed. */
    uint8_t *verdicts;
    uint32_t out_rows[POSTING_BLOCK];
    float out_scores[POSTING_BLOCK];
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

/* The same range among a block's codes, which have at most 32 bits. */
static struct number_range range_of_codes(struct number_range range,
                                          const struct column_block *block)
{
    uint64_t least = block->least.number;
    uint64_t upper = range.lower + range.span;
    if (range.is_empty || upper < least || block->step == 0)
        return (struct number_range){.is_empty = true};
    uint64_t first = range.lower > least ? divide_up(range.lower - least, block->step) : 0;
    uint64_t last = LESSER((upper - least) / block->step, UINT32_MAX);
    return (struct number_range){first, last - first, first > last};
}

static void judge_narrow_numbers(struct column_matcher *column, struct piece piece)
{
    struct number_range codes = range_of_codes(range_of(column->test), piece.block);
    if (codes.is_empty)
        return;
    /* The marks count from a row that begins a byte, and have a word of room on either side. */
    struct packed_values packed = piece.block->codes;
    uint32_t start = (piece.first + piece.shift) / KERNEL_GROUP * KERNEL_GROUP;
    uint64_t marks[WINDOW_WORDS + 3] = {0};
    kernels->mark_within(packed.data + packed_bytes(start, packed.width), packed.width,
                         piece.end + piece.shift - start, (uint32_t)codes.lower,
                         (uint32_t)codes.span, marks + 1);
    for (uint32_t word = piece.first / 64; word * 64 < piece.end; word++) {
        uint32_t bit = (word + 1) * 64 + piece.shift - start;
        unsigned __int128 pair = (unsigned __int128)marks[bit / 64 + 1] << 64 | marks[bit / 64];
        column->bits[word] |=
            (uint64_t)(pair >> (bit % 64)) & window_span(word, piece.first, piece.end);
    }
}

static void judge_wide_numbers(struct column_matcher *column, struct piece piece)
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

/* NULL on failure. */
static uint8_t *shared_verdicts(struct column_matcher *column)
{
    uint32_t count = column_cursor_shared(column->cursor)->count;
    if (!column->verdicts && (column->verdicts = match_allocate(column->base.context, count)))
        memset(column->verdicts, UNKNOWN, count);
    return column->verdicts;
}

static inline bool code_passes(struct column_matcher *column, const struct string_table *strings,
                               uint8_t *verdicts, uint64_t code)
{
    bool damaged = code >= strings->count;
    if (!damaged && verdicts[code] == UNKNOWN) {
        struct column_value value = {.string = string_table_get(strings, (uint32_t)code, &damaged)};
        verdicts[code] = column_test_passes(column->test, value) ? PASSES : FAILS;
    }
    if (damaged)
        column->cursor->damaged = column->cursor->source.base;
    return !damaged && verdicts[code] == PASSES;
}

/* Each string is judged once. */
static void judge_codes(struct column_matcher *column, struct piece piece)
{
    struct column_block *block = piece.block;
    uint8_t own_verdicts[MOST_OWN_CODES] = {UNKNOWN};
    uint8_t *verdicts = block->shares_strings ? shared_verdicts(column) : own_verdicts;
    for (uint32_t place = piece.first; verdicts && place < piece.end; place++) {
        struct row_values values = column_block_row(block, place + piece.shift);
        uint64_t passes = 0;
        for (uint32_t i = values.first; i < values.first + values.count; i++)
            passes |= code_passes(column, &block->strings, verdicts,
                                  packed_get(block->codes.data, block->codes.width, i));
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
        (block->codes.width <= 32 ? judge_narrow_numbers : judge_wide_numbers)(column, piece);
    } else if (block->has_codes) {
        judge_codes(column, piece);
    } else {
        for (uint32_t place = piece.first; place < piece.end; place++)
            if (any_passes(column->test, column_block_row(block, place + piece.shift)))
                bitmap_set(column->bits, place);
    }
}

void column_judge_patches(struct column_cursor *cursor, const struct column_test *test,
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
    column_judge_patches(cursor, column->test, window, column->bits);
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
    judge_window(column, from / WINDOW_ROWS);
    uint32_t next =
        gather_rows(column->bits, from - start, LESSER(until - start, WINDOW_ROWS), out);
    for (uint32_t i = 0; i < out->count; i++)
        out->rows[i] += start;
    scores_fill(out->scores, out->count, column->score);
    return start + next;
}

/* Also for the rows that were not picked, whose numbers are 0. */
static void judge_picked(struct column_matcher *column, const uint64_t *numbers, uint32_t count,
                         float *scores)
{
    const float outcomes[] = {NO_SCORE, column->score};
    if (field_column(column->cursor->source.field) == COLUMN_STRINGS) {
        uint8_t *verdicts = shared_verdicts(column);
        const struct string_table *strings = column_cursor_shared(column->cursor);
        for (uint32_t i = 0; i < count; i++)
            scores[i] = outcomes[verdicts && code_passes(column, strings, verdicts, numbers[i])];
    } else if (column->test->value_count > 1) {
        for (uint32_t i = 0; i < count; i++)
            scores[i] = outcomes[column_test_passes(column->test,
                                                    (struct column_value){.number = numbers[i]})];
    } else {
        struct number_range range = range_of(column->test);
        for (uint32_t i = 0; i < count; i++)
            scores[i] = outcomes[(numbers[i] - range.lower <= range.span) & !range.is_empty];
    }
}

static void column_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                         float *scores)
{
    struct column_matcher *column = (struct column_matcher *)matcher;
    if (match_must_end(matcher->context)) {
        scores_fill(scores, count, NO_SCORE);
        return;
    }
    struct picked picked;
    column_cursor_pick(column->cursor, rows, count, &picked);
    if (picked.other_count < count)
        judge_picked(column, picked.numbers, count, scores);
    for (const uint16_t *place = picked.others; place < picked.others + picked.other_count;
         place++) {
        bool passes = any_passes(column->test, column_cursor_get(column->cursor, rows[*place]));
        scores[*place] = passes ? column->score : NO_SCORE;
    }
    column_cursor_check(column->cursor, matcher->context->error);
}

static float column_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    (void)from;
    (void)until;
    return ((struct column_matcher *)matcher)->score;
}

static uint32_t column_mark(struct matcher *matcher, struct span span, uint64_t *bits)
{
    struct column_matcher *column = (struct column_matcher *)matcher;
    for (uint32_t from = span.from; from < span.until; from += WINDOW_ROWS) {
        judge_window(column, from / WINDOW_ROWS);
        bitmap_or(bits + (from - span.from) / 64, column->bits,
                  bitmap_words(LESSER(span.until - from, WINDOW_ROWS)));
    }
    return span.until;
}

static const struct matcher_ops column_ops = {
    .fill = column_fill,
    .probe = column_probe,
    .bound = column_bound,
    .horizon = horizon_at_end,
    .mark = column_mark,
    .marks_per_probe = 16,
};

struct matcher *column_scan_new(struct match_context *context, struct column_cursor *cursor,
                                const struct column_test *test, float score)
{
    struct column_matcher *column = match_allocate(context, sizeof *column);
    if (!column)
        return NULL;
    column->base = (struct matcher){&column_ops, context, cursor->source.rows};
    column->test = test;
    column->cursor = cursor;
    column->score = score;
    column->window = NO_WINDOW;
    column->verdicts = NULL;
    return &column->base;
}
