#include "io/format/vectors/vectors.h"

#include "io/base/cursor.h"
#include "io/schema/sparse.h"

bool vectors_decode(struct bytes bytes, const struct field *field, uint32_t rows,
                    struct vectors *vectors)
{
    struct cursor in = cursor_over(bytes);
    struct vectors_footer footer;
    struct cursor end = cursor_over(cursor_tail(&in, sizeof footer));
    cursor_copy(&end, &footer, sizeof footer);
    *vectors = (struct vectors){
        .vector_bytes = vector_bytes(&field->vector), .count = footer.count, .rows = rows};
    if (footer.has_ends == 1)
        vectors->ends = cursor_tail(&in, rows * sizeof(uint32_t)).data;
    if (vectors_have_byte_ends(field))
        vectors->byte_ends = cursor_tail(&in, rows * sizeof(uint64_t)).data;
    if (in.failed)
        return false;
    vectors->value_bytes = vectors->byte_ends ? u64_at(vectors->byte_ends, rows - 1)
                                              : footer.count * vectors->vector_bytes;
    vectors->values = cursor_bytes(&in, vectors->value_bytes).data;
    return cursor_finished(&in) && footer.has_ends <= 1 && footer.count > 0 &&
           footer.count == (vectors->ends ? u32_at(vectors->ends, rows - 1) : rows);
}

bool vectors_are_in_order(const struct section *section)
{
    const uint8_t *ends = vectors_of(section)->ends;
    uint32_t most = section->field->multi ? MAX_FIELD_VALUES : 1;
    for (uint32_t row = 0, start = 0; ends && row < section->rows; row++) {
        uint32_t end = u32_at(ends, row);
        if (end < start || end - start > most)
            return false;
        start = end;
    }
    return true;
}

static bool vectors_apply(const struct schema *schema, const struct field *field)
{
    (void)schema;
    return field_is_vector(field);
}

static bool vectors_open(const struct section *section)
{
    return vectors_decode(section->bytes, section->field, section->rows, section->decoded);
}

static bool sparse_row_is_sound(const struct vectors *vectors, uint32_t row)
{
    struct cursor in = cursor_over(vectors_between(vectors, row, row + 1));
    for (uint32_t left = vectors_in_row(vectors, row); left > 0; left--)
        sparse_skip(&in);
    return cursor_finished(&in);
}

static varve_status vectors_verify(const struct section *section, const uint64_t *live,
                                   varve_error *err)
{
    (void)live;
    const struct vectors *vectors = vectors_of(section);
    bool is_sound = vectors_are_in_order(section);
    for (uint32_t row = 0; is_sound && vectors->byte_ends && row < section->rows; row++)
        is_sound = sparse_row_is_sound(vectors, row);
    for (uint32_t number = 0; is_sound && vectors->vector_bytes > 0 && number < vectors->count;
         number++)
        is_sound = vector_is_sound(&section->field->vector, vectors_at(vectors, number));
    return is_sound ? VARVE_OK : fail_section(err, section);
}

const struct representation_ops vectors_representation = {
    .name = "vectors",
    .applies = vectors_apply,
    .decoded_size = sizeof(struct vectors),
    .is_aligned = true,
    .is_plain = true,
    .open = vectors_open,
    .verify = vectors_verify,
};

bool vectors_number_is(const struct segment *segment, const struct field *field, uint32_t count)
{
    const struct section *section = segment_section(segment, field, REPRESENTATION_VECTORS);
    return section && vectors_of(section)->count == count;
}
