#include "tests/conformance/subjects/sparse.h"

#include "io/format/order/order.h"
#include "io/format/vectors/vectors.h"
#include "io/schema/sparse.h"

#define MOST_ROW_VECTORS 3
#define USUAL_DIMENSIONS 5
/* These documents have a vector with many groups of keys. */
#define LONG_EVERY 400
#define LONG_DIMENSIONS 300

/* `is_first` makes it the greatest of its vector, which sets the scale of a BMP record. */
static float exact_weight(const struct vector_type *type, uint32_t dimension, bool is_first,
                          float unit)
{
    if (type->method == METHOD_BMP)
        return (float)(is_first ? 255 : 1 + random_below(255)) * unit;
    if (type->encoding == ENCODING_F32)
        return (float)(1 + random_bits(24)) * unit;
    if (type->encoding == ENCODING_F16)
        return (float)(1 + random_bits(11)) * unit;
    /* A dimension has two, whose distance divides by 15 and by 255 steps. */
    return (float)(1 + dimension % 7) + (one_in(2) ? 255.0F / 16 : 0);
}

/* Some dimensions are in most vectors, and now and then one is at the end of the range. */
static void append_vector(const struct vector_type *type, uint32_t count, struct buffer *stored)
{
    uint32_t dimensions[LONG_DIMENSIONS];
    float weights[LONG_DIMENSIONS];
    float unit = (float)(1U << random_below(8)) / 64;
    for (uint32_t i = 0; i < count; i++) {
        dimensions[i] = (i > 0 ? dimensions[i - 1] + 1 : 0) + random_bits(random_below(5));
        if (i + 1 == count && one_in(60))
            dimensions[i] = UINT32_MAX - random_below(2);
        weights[i] = i > 0 && one_in(12) ? 0 : exact_weight(type, dimensions[i], i == 0, unit);
    }
    sparse_encode(&(struct sparse_vector){dimensions, weights, count}, stored);
}

static uint32_t dimension_count_for(uint32_t serial, uint32_t ordinal)
{
    if (ordinal > 0)
        return random_below(USUAL_DIMENSIONS);
    return serial % LONG_EVERY == LONG_EVERY - 1 ? LONG_DIMENSIONS
                                                 : 1 + random_below(USUAL_DIMENSIONS);
}

void sparse_generate_values(const struct field *field, bool has_value, struct sample *sample,
                            struct buffer *stored)
{
    if (!has_value && !one_in(16)) {
        buffer_text(&sample->json, field->multi && one_in(2) ? ",\"value\":[]" : "");
        return;
    }
    uint32_t count = field->multi ? 1 + random_below(MOST_ROW_VECTORS) : 1;
    for (uint32_t i = 0; i < count; i++)
        append_vector(&field->vector, has_value ? dimension_count_for(sample->serial, i) : 0,
                      stored);
    buffer_text(&sample->json, field->multi ? ",\"value\":[" : ",\"value\":");
    struct cursor in = cursor_over(buffer_contents(stored));
    for (uint32_t i = 0; i < count; i++) {
        buffer_text(&sample->json, i > 0 ? "," : "");
        sparse_write_json(&in, &sample->json);
    }
    buffer_text(&sample->json, field->multi ? "]" : "");
}

void sparse_generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    SCOPED(buffer) stored = {0};
    sparse_generate_values(value_field(schema), has_value, sample, &stored);
    struct cursor in = cursor_over(buffer_contents(&stored));
    for (uint32_t ordinal = 0; stored.size > 0 && !cursor_finished(&in); ordinal++) {
        for (struct sparse_reader reader = sparse_reader_on(&in); sparse_reader_next(&reader);) {
            struct sparse_posting posting = {ordinal, reader.dimension, reader.weight};
            if (reader.weight > 0)
                BUFFER_PUSH(&sample->expected, posting);
        }
    }
}

varve_status sparse_gather_rows(const struct section *section, const struct decoded *records,
                                struct decoded *decoded, varve_error *err)
{
    const struct vectors *vectors =
        vectors_of(segment_section(decoded->segment, section->field, REPRESENTATION_VECTORS));
    const struct order *order = segment_order(decoded->segment, section->field);
    for (uint32_t vector = 0; vector < records->rows; vector++) {
        uint32_t row = vectors_row_of(vectors, vector);
        if (row >= decoded->rows)
            return fail_section(err, section);
        const struct buffer *postings = &records->values[order_place(order, vector)];
        for (size_t i = 0; i < BUFFER_COUNT(postings, struct sparse_posting); i++) {
            struct sparse_posting posting = BUFFER_ITEMS(postings, struct sparse_posting)[i];
            posting.ordinal = vector - vectors_start(vectors, row);
            BUFFER_PUSH(&decoded->values[row], posting);
        }
    }
    return VARVE_OK;
}
