/* A row's values are the distinct ones that are short enough to be terms, in byte order. */
#include "io/format/values/values.h"
#include "tests/conformance/subjects/subjects.h"

static const struct variant variants[] = {
    {.options = "{\"type\":\"keyword\"}"},
    {.options = "{\"type\":\"keyword\",\"multi\":true,\"stored\":false}"},
    {0},
};

static int compare_strings(const void *left, const void *right)
{
    return bytes_compare(*(const struct bytes *)left, *(const struct bytes *)right);
}

void describe_postings(struct bytes row, struct buffer *out)
{
    SCOPED(buffer) strings = {0};
    for (struct cursor in = cursor_over(row); cursor_left(&in) > 0;) {
        struct bytes string = cursor_sized(&in);
        if (string.size <= MAX_TERM_BYTES)
            BUFFER_PUSH(&strings, string);
    }
    buffer_sort(&strings, sizeof(struct bytes), compare_strings);
    const struct bytes *sorted = BUFFER_ITEMS(&strings, struct bytes);
    for (size_t i = 0; i < BUFFER_COUNT(&strings, struct bytes); i++)
        if (i == 0 || !bytes_equal(sorted[i - 1], sorted[i]))
            buffer_sized(out, sorted[i]);
}

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    column_subject.generate(schema, has_value, sample);
    SCOPED(buffer) row = sample->expected;
    sample->expected = (struct buffer){0};
    describe_postings(buffer_contents(&row), &sample->expected);
}

static varve_status decode_value(const struct section *section, struct bytes value,
                                 struct decoded *decoded, varve_error *err)
{
    struct term_info info;
    TRY(text_find_term(section, value, &info, err));
    AUTO_FREE uint64_t *rows = calloc(bitmap_words(section->rows), sizeof *rows);
    EXPECT(rows, "out of memory");
    if (info.rows == 0 || !postings_mark_rows(&info, section->rows, rows))
        return fail_section(err, section);
    buffer_sized(&decoded->summary, value);
    buffer_u32(&decoded->summary, info.rows);
    for (uint32_t word = 0; word < bitmap_words(section->rows); word++) {
        while (rows[word] != 0) {
            uint32_t row = word * 64 + take_lowest_bit(&rows[word]);
            EXPECT(row < decoded->rows, "a posting lies past the last row");
            buffer_sized(&decoded->values[row], value);
        }
    }
    return VARVE_OK;
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    struct term_cursor cursor;
    for (term_cursor_seek(&cursor, section, bytes_of("")); !cursor.at_end;
         term_cursor_next(&cursor))
        TRY(decode_value(section, term_cursor_term(&cursor), decoded, err));
    return cursor.damaged ? fail_section(err, section) : VARVE_OK;
}

const struct subject values_subject = {variants, false, generate, decode};
