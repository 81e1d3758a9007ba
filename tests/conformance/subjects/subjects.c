#include "tests/conformance/subjects/subjects.h"

const struct subject *const subjects[REPRESENTATION_COUNT] = {
    [REPRESENTATION_KEYS] = &keys_subject,         [REPRESENTATION_STORE] = &store_subject,
    [REPRESENTATION_TEXT] = &text_subject,         [REPRESENTATION_COLUMN] = &column_subject,
    [REPRESENTATION_VALUES] = &values_subject,     [REPRESENTATION_UPDATED] = &updated_subject,
    [REPRESENTATION_VECTORS] = &vectors_subject,   [REPRESENTATION_CODES] = &codes_subject,
    [REPRESENTATION_MAXSCORE] = &maxscore_subject, [REPRESENTATION_BMP] = &bmp_subject,
    [REPRESENTATION_ORDER] = &order_subject,
};

void decoded_start(struct decoded *decoded, uint32_t rows)
{
    decoded->values = calloc(rows, sizeof *decoded->values);
    EXPECT(decoded->values, "out of memory");
    decoded->rows = rows;
}

void decoded_clear(struct decoded *decoded)
{
    for (uint32_t row = 0; row < decoded->rows; row++)
        buffer_clear(&decoded->values[row]);
    free(decoded->values);
    buffer_clear(&decoded->summary);
}

void append_random_letters(struct buffer *out, size_t count)
{
    uint8_t *letters = buffer_reserve(out, count);
    EXPECT(letters, "out of memory");
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++, bits /= 26) {
        bits = i % 12 == 0 ? random_u64() : bits;
        letters[i] = (uint8_t)('a' + bits % 26);
    }
    out->size += count;
}
