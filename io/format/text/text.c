#include "io/format/text/text.h"

#include "io/base/bitmap.h"

#define WIDEST_LENGTH_SHIFT 2

static bool text_applies(const struct schema *schema, const struct field *field)
{
    (void)schema;
    return field->type == FIELD_TEXT;
}

bool text_open(const struct section *section)
{
    struct text_section *text = section->decoded;
    struct cursor in = cursor_over(section->bytes);
    struct cursor footer = cursor_over(cursor_tail(&in, sizeof text->footer));
    cursor_copy(&footer, &text->footer, sizeof text->footer);
    bool is_chunked = section->field->chunked;
    text->rows = is_chunked ? text->footer.chunk_count : section->rows;
    if (text->footer.length_shift > WIDEST_LENGTH_SHIFT || text->footer.present_rows > text->rows ||
        text->rows > MAX_SEGMENT_ROWS || is_chunked != (text->footer.chunk_count > 0))
        return false;
    if (is_chunked)
        text->chunk_ends = cursor_bytes(&in, section->rows * sizeof(uint32_t)).data;
    text->run_offsets = cursor_tail(&in, text->footer.run_count * sizeof(uint64_t)).data;
    text->run_prefixes = cursor_tail(&in, text->footer.run_count * sizeof(uint64_t)).data;
    text->lengths.shift = text->footer.length_shift;
    if (section->representation == REPRESENTATION_TEXT)
        text->lengths.data = cursor_bytes(&in, (uint64_t)text->rows << text->lengths.shift).data;
    text->runs = cursor_rest(&in);
    return !in.failed && (!is_chunked || u32_at(text->chunk_ends, section->rows - 1) == text->rows);
}

const struct representation_ops text_representation = {
    "text", text_applies, sizeof(struct text_section), text_open, text_verify,
};

static void enter_run(struct term_cursor *cursor, uint32_t run)
{
    struct bytes runs = cursor->text->runs;
    uint64_t offset = u64_at(cursor->text->run_offsets, run);
    cursor->terms = cursor_between(runs, offset, runs.size);
    cursor->terms_left = cursor_count(&cursor->terms, TERMS_PER_RUN - 1) + 1;
    cursor->postings = cursor_between(runs, offset - cursor_varint(&cursor->terms), offset);
    cursor->next_run = run + 1;
    cursor->term_size = 0;
}

void term_cursor_next(struct term_cursor *cursor)
{
    if (cursor->terms_left == 0 && cursor->next_run == cursor->text->footer.run_count) {
        cursor->at_end = true;
        return;
    }
    if (cursor->terms_left == 0)
        enter_run(cursor, cursor->next_run);
    cursor->terms_left--;

    struct cursor *in = &cursor->terms;
    uint32_t shared = cursor_count(in, cursor->term_size);
    struct bytes suffix = cursor_bytes(in, cursor_count(in, MAX_TERM_BYTES - shared));
    /* Suffixes are a few bytes long: too short to be worth a call to memcpy. */
    for (size_t i = 0; i < suffix.size; i++)
        cursor->term[shared + i] = suffix.data[i];
    cursor->term_size = shared + (uint32_t)suffix.size;
    uint32_t rows_and_flag = cursor_count(in, 2 * cursor->segment_rows + 1);
    cursor->info.rows = rows_and_flag >> 1;
    cursor->info.has_skips = rows_and_flag & 1;
    cursor->info.postings = cursor_bytes(&cursor->postings, cursor_varint(in));
    cursor->damaged |= in->failed || cursor->postings.failed || cursor->info.rows == 0;
    cursor->at_end = cursor->damaged;
}

static bool run_starts_after(struct term_cursor *cursor, uint32_t run, struct bytes term,
                             uint64_t prefix)
{
    uint64_t run_prefix = u64_at(cursor->text->run_prefixes, run);
    if (run_prefix != prefix)
        return run_prefix > prefix;
    enter_run(cursor, run);
    term_cursor_next(cursor);
    return bytes_compare(term_cursor_term(cursor), term) > 0;
}

/* bytes_compare, for terms so short that a call to memcmp would cost more than the comparison. */
static bool sorts_before(struct bytes a, struct bytes b)
{
    size_t shared = shared_prefix(a, b);
    return shared < b.size && (shared == a.size || a.data[shared] < b.data[shared]);
}

/* The last run that starts at or before `term`, or else the first. */
static uint32_t find_run(struct term_cursor *cursor, struct bytes term)
{
    const uint8_t *prefixes = cursor->text->run_prefixes;
    uint32_t run_count = cursor->text->footer.run_count;
    uint64_t prefix = bytes_sort_prefix(term);
    uint32_t run = 0;
    for (uint32_t count = run_count; count > 1; count -= count / 2)
        run += u64_at(prefixes, run + count / 2) <= prefix ? count / 2 : 0;
    if (run == 0 || u64_at(prefixes, run) != prefix)
        return run;
    /* The first eight bytes have not settled it. */
    uint32_t count = run + 1;
    for (run = 0; count > 1; count -= count / 2)
        run += run_starts_after(cursor, run + count / 2, term, prefix) ? 0 : count / 2;
    return run;
}

static void start_cursor(struct term_cursor *cursor, const struct section *section,
                         struct bytes near)
{
    cursor->text = text_section_of(section);
    cursor->segment_rows = cursor->text->rows;
    cursor->damaged = false;
    cursor->next_run = find_run(cursor, near);
    cursor->terms_left = 0;
}

void term_cursor_seek(struct term_cursor *cursor, const struct section *section, struct bytes from)
{
    start_cursor(cursor, section, from);
    do
        term_cursor_next(cursor);
    while (!cursor->at_end && sorts_before(term_cursor_term(cursor), from));
}

void term_cursor_skip(struct term_cursor *cursor, struct bytes from)
{
    const struct text_section *text = cursor->text;
    uint32_t next_run = cursor->next_run;
    if (next_run < text->footer.run_count &&
        u64_at(text->run_prefixes, next_run) <= bytes_sort_prefix(from)) {
        uint32_t run = find_run(
            &(struct term_cursor){.text = text, .segment_rows = cursor->segment_rows}, from);
        if (run >= next_run) {
            cursor->next_run = run;
            cursor->terms_left = 0;
        }
    }
    do
        term_cursor_next(cursor);
    while (!cursor->at_end && sorts_before(term_cursor_term(cursor), from));
}

/* Spells no term out. While the terms sort before the wanted one, `matched` is how much of it the
 * last had; a term that shares more with the last sorts before it too, and one that shares less,
 * after. */
static bool find_in_run(struct term_cursor *cursor, struct bytes term, struct term_info *info)
{
    struct cursor in = cursor->terms;
    size_t matched = 0;
    for (uint32_t left = cursor->terms_left; left > 0; left--) {
        uint64_t shared = cursor_varint(&in);
        struct bytes suffix = cursor_sized(&in);
        uint32_t rows_and_flag = cursor_count(&in, 2 * cursor->segment_rows + 1);
        struct bytes postings = cursor_bytes(&cursor->postings, cursor_varint(&in));
        if (shared > matched)
            continue;
        struct bytes rest = bytes_from(term, shared);
        size_t common = shared_prefix(suffix, rest);
        if (common == rest.size && common == suffix.size)
            *info = (struct term_info){rows_and_flag >> 1, rows_and_flag & 1, postings};
        if (common == rest.size ||
            (common < suffix.size && suffix.data[common] > rest.data[common]))
            break;
        matched = shared + common;
    }
    return !in.failed && !cursor->postings.failed;
}

varve_status text_find_term(const struct section *section, struct bytes term,
                            struct term_info *info, varve_error *err)
{
    *info = (struct term_info){0};
    if (text_section_of(section)->footer.run_count == 0)
        return VARVE_OK;
    struct term_cursor cursor;
    start_cursor(&cursor, section, term);
    enter_run(&cursor, cursor.next_run);
    return find_in_run(&cursor, term, info) && !cursor.damaged ? VARVE_OK
                                                               : fail_section(err, section);
}

bool text_mark_rows(const struct term_info *info, uint32_t segment_rows, uint64_t *bitmap)
{
    struct postings postings;
    if (!postings_open(&postings, info, segment_rows))
        return false;
    for (uint32_t index = 0; index < postings.block_count; index++) {
        struct posting_block block;
        if (!postings_read_block(&postings, index, &block))
            return false;
        for (uint32_t i = 0; i < block.count; i++)
            bitmap_set(bitmap, block.rows[i]);
    }
    return true;
}
