#include "io/format/vectors/vectors.h"

#include "io/base/cursor.h"

bool vectors_decode(struct bytes bytes, const struct field *field, uint32_t rows,
                    struct vectors *vectors)
{
    struct cursor in = cursor_over(bytes);
    struct vectors_footer footer;
    struct cursor end = cursor_over(cursor_tail(&in, sizeof footer));
    cursor_copy(&end, &footer, sizeof footer);
    *vectors = (struct vectors){
        .vector_bytes = vector_bytes(&field->vector), .count = footer.count, .rows = rows};
    vectors->values = cursor_bytes(&in, footer.count * vectors->vector_bytes).data;
    if (footer.has_ends == 1)
        vectors->ends = cursor_bytes(&in, rows * sizeof(uint32_t)).data;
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

static varve_status vectors_verify(const struct section *section, const uint64_t *live,
                                   varve_error *err)
{
    (void)live;
    const struct vectors *vectors = vectors_of(section);
    for (uint32_t number = 0; number < vectors->count; number++)
        if (!vector_is_sound(&section->field->vector, vectors_at(vectors, number)))
            return fail_section(err, section);
    return vectors_are_in_order(section) ? VARVE_OK : fail_section(err, section);
}

const struct representation_ops vectors_representation = {
    "vectors", vectors_apply, sizeof(struct vectors), vectors_open, vectors_verify,
};
