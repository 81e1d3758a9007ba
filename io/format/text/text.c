#include "io/format/text/text.h"

#include "io/base/bitmap.h"

#define WIDEST_LENGTH_SHIFT 2
#define PREFETCHED_RUN_LINES 3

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
    text->filter = cursor_tail(&in, text->footer.filter_words * sizeof(uint64_t)).data;
    text->run_offsets = cursor_tail(&in, text->footer.run_count * sizeof(uint64_t)).data;
    text->run_prefixes = cursor_tail(&in, text->footer.run_count * sizeof(uint64_t)).data;
    text->lengths.shift = text->footer.length_shift;
    if (section->representation == REPRESENTATION_TEXT)
        text->lengths.data = cursor_bytes(&in, (uint64_t)text->rows << text->lengths.shift).data;
    text->runs = cursor_rest(&in);
    return !in.failed && (!is_chunked || u32_at(text->chunk_ends, section->rows - 1) == text->rows);
}

const struct representation_ops text_representation = {
    .name = "text",
    .applies = text_applies,
    .decoded_size = sizeof(struct text_section),
    .open = text_open,
    .verify = text_verify,
};

static void enter_run(struct term_cursor *cursor, uint32_t run)
{
    struct bytes runs = cursor->text->runs;
    uint64_t offset = u64_at(cursor->text->run_offsets, run);
    cursor->terms = cursor_between(runs, offset, runs.size);
    cursor->terms_left = cursor_count(&cursor->terms, MOST_RUN_TERMS - 1) + 1;
    cursor->postings = cursor_between(runs, offset - cursor_varint(&cursor->terms), offset);
    cursor->next_run = run + 1;
    cursor->term_size = 0;
}

/* A walk mostly wants the next run soon, and that lies beyond its own postings. */
static void walk_into_run(struct term_cursor *cursor, uint32_t run)
{
    const struct text_section *text = cursor->text;
    for (size_t line = 0; line < PREFETCHED_RUN_LINES && run + 1 < text->footer.run_count; line++)
        prefetch_past(text->runs.data,
                      u64_at(text->run_offsets, run + 1) + line * CACHE_LINE_BYTES);
    enter_run(cursor, run);
}

/* One term as a run stores it. */
struct term_entry {
    /* With the term before it. */
    uint64_t shared;
    struct bytes suffix;
    uint64_t rows_and_flag;
    uint64_t postings_bytes;
};

static inline struct term_entry read_entry(struct cursor *in)
{
    /* Nearly always, each of its four numbers is one byte. */
    const uint8_t *at = in->at;
    size_t size = cursor_left(in) > 0x80 + 4 ? at[1] : 0x80;
    if (size < 0x80 && (at[0] | at[2 + size] | at[3 + size]) < 0x80) {
        in->at += 4 + size;
        return (struct term_entry){at[0], bytes_at(at + 2, size), at[2 + size], at[3 + size]};
    }
    struct term_entry entry;
    entry.shared = cursor_varint(in);
    entry.suffix = cursor_sized(in);
    entry.rows_and_flag = cursor_varint(in);
    entry.postings_bytes = cursor_varint(in);
    return entry;
}

/* `cursor->term` begins with the bytes that the entry shares. */
static inline void take_entry(struct term_cursor *cursor, const struct term_entry *entry,
                              struct bytes postings)
{
    cursor->damaged |= cursor->terms.failed || cursor->postings.failed ||
                       entry->shared > cursor->term_size ||
                       entry->suffix.size > MAX_TERM_BYTES - entry->shared ||
                       entry->rows_and_flag < 2 || entry->rows_and_flag >> 1 > cursor->segment_rows;
    cursor->at_end = cursor->damaged;
    if (cursor->damaged)
        return;
    /* One copy of a fixed size is far quicker than a loop of unknown length. */
    if (entry->suffix.size <= TERM_COPY_BYTES && cursor_left(&cursor->terms) >= TERM_COPY_BYTES)
        memcpy(cursor->term + entry->shared, entry->suffix.data, TERM_COPY_BYTES);
    else
        memcpy(cursor->term + entry->shared, entry->suffix.data, entry->suffix.size);
    cursor->term_size = (uint32_t)(entry->shared + entry->suffix.size);
    cursor->info = (struct term_info){(uint32_t)(entry->rows_and_flag >> 1),
                                      entry->rows_and_flag & 1, postings};
}

void term_cursor_next(struct term_cursor *cursor)
{
    if (cursor->terms_left == 0 && cursor->next_run == cursor->text->footer.run_count) {
        cursor->at_end = true;
        return;
    }
    if (cursor->terms_left == 0)
        walk_into_run(cursor, cursor->next_run);
    cursor->terms_left--;
    struct term_entry entry = read_entry(&cursor->terms);
    take_entry(cursor, &entry, cursor_bytes(&cursor->postings, entry.postings_bytes));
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

/* Moves to the run's first term that does not sort before `from`; false if there is none. It spells
 * no other out. While terms sort before `from`, `matched` is how much of it the last had; a term
 * that shares more with the last sorts before it too. */
static bool seek_in_run(struct term_cursor *cursor, struct bytes from)
{
    struct cursor in = cursor->terms;
    size_t matched = shared_prefix(term_cursor_term(cursor), from);
    uint64_t passed_bytes = 0;
    for (uint32_t left = cursor->terms_left; left-- > 0;) {
        struct term_entry entry = read_entry(&in);
        struct bytes rest = bytes_from(from, LESSER(entry.shared, matched));
        size_t common = entry.shared > matched ? 0 : shared_prefix(entry.suffix, rest);
        if (entry.shared > matched ||
            (common < rest.size &&
             (common == entry.suffix.size || entry.suffix.data[common] < rest.data[common]))) {
            matched = entry.shared > matched ? matched : entry.shared + common;
            passed_bytes += entry.postings_bytes;
            continue;
        }
        cursor->terms = in;
        cursor->terms_left = left;
        cursor->term_size = (uint32_t)LESSER(entry.shared, MAX_TERM_BYTES);
        memcpy(cursor->term, from.data, cursor->term_size);
        cursor_bytes(&cursor->postings, passed_bytes);
        take_entry(cursor, &entry, cursor_bytes(&cursor->postings, entry.postings_bytes));
        return true;
    }
    cursor->terms_left = 0;
    cursor->damaged |= in.failed;
    return false;
}

/* The run that comes next is the one in which `from` would lie. */
static void seek_in_next_run(struct term_cursor *cursor, struct bytes from)
{
    cursor->at_end = cursor->next_run == cursor->text->footer.run_count;
    if (cursor->at_end)
        return;
    enter_run(cursor, cursor->next_run);
    if (!seek_in_run(cursor, from))
        term_cursor_next(cursor);
}

void term_cursor_seek(struct term_cursor *cursor, const struct section *section, struct bytes from)
{
    start_cursor(cursor, section, from);
    seek_in_next_run(cursor, from);
}

/* The last run from `first` on that starts before `prefix`, by ever longer steps. */
static uint32_t gallop(const struct text_section *text, uint32_t first, uint64_t prefix)
{
    uint32_t count = text->footer.run_count;
    uint32_t step = 1;
    for (; step < count - first && u64_at(text->run_prefixes, first + step) < prefix; step *= 2)
        first += step;
    for (step /= 2; step > 0; step /= 2)
        first +=
            step < count - first && u64_at(text->run_prefixes, first + step) < prefix ? step : 0;
    return first;
}

void term_cursor_skip(struct term_cursor *cursor, struct bytes from)
{
    const struct text_section *text = cursor->text;
    uint64_t prefix = bytes_sort_prefix(from);
    if (cursor->next_run < text->footer.run_count &&
        u64_at(text->run_prefixes, cursor->next_run) < prefix)
        walk_into_run(cursor, gallop(text, cursor->next_run, prefix));
    while (!seek_in_run(cursor, from)) {
        cursor->at_end = cursor->damaged || cursor->next_run == text->footer.run_count;
        if (cursor->at_end)
            return;
        walk_into_run(cursor, cursor->next_run);
    }
}

varve_status text_find_term(const struct section *section, struct bytes term,
                            struct term_info *info, varve_error *err)
{
    *info = (struct term_info){0};
    const struct text_section *text = text_section_of(section);
    if (text->footer.run_count == 0 || !text_may_have(text, term))
        return VARVE_OK;
    struct term_cursor cursor;
    start_cursor(&cursor, section, term);
    enter_run(&cursor, cursor.next_run);
    if (seek_in_run(&cursor, term) && !cursor.damaged &&
        bytes_equal(term_cursor_term(&cursor), term))
        *info = cursor.info;
    return cursor.damaged ? fail_section(err, section) : VARVE_OK;
}
