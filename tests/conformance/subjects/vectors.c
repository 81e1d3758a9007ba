/* A row's values are its vectors in their stored form, side by side. Sparse ones may not be
 * stored, so their count follows. */
#include "io/format/vectors/vectors.h"
#include "io/schema/sparse.h"
#include "tests/conformance/subjects/sparse.h"

#define MOST_ROW_VECTORS 3

static const struct variant variants[] = {
    {.options = "{\"type\":\"dense\",\"dim\":3,\"method\":\"flat\"}"},
    {.options = "{\"type\":\"dense\",\"dim\":5,\"method\":\"flat\",\"encoding\":\"f16\","
                "\"multi\":true}"},
    {.options = "{\"type\":\"dense\",\"dim\":7,\"method\":\"flat\",\"encoding\":\"u8\","
                "\"metric\":\"l2\",\"stored\":false}"},
    {.options = "{\"type\":\"binary\",\"dim\":40,\"multi\":true,\"stored\":false}"},
    {.options = "{\"type\":\"sparse\",\"multi\":true}"},
    {.options = "{\"type\":\"sparse\",\"stored\":false}"},
    {0},
};

static void generate_sparse(const struct field *field, bool has_value, struct sample *sample)
{
    SCOPED(buffer) stored = {0};
    sparse_generate_values(field, has_value, sample, &stored);
    if (stored.size == 0)
        return;
    uint32_t count = 0;
    for (struct cursor in = cursor_over(buffer_contents(&stored)); !cursor_finished(&in); count++)
        sparse_skip(&in);
    if (field->stored)
        buffer_concat(&sample->expected, &stored);
    buffer_u32(&sample->expected, count);
}

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    const struct field *field = value_field(schema);
    if (field->type == FIELD_SPARSE) {
        generate_sparse(field, has_value, sample);
        return;
    }
    if (!has_value) {
        buffer_text(&sample->json, field->multi && one_in(2) ? ",\"value\":[]" : "");
        return;
    }
    buffer_text(&sample->json, field->multi ? ",\"value\":[" : ",\"value\":");
    for (uint32_t left = field->multi ? 1 + random_below(MOST_ROW_VECTORS) : 1; left > 0; left--) {
        size_t start = sample->expected.size;
        append_random_vector(&field->vector, &sample->expected);
        vector_write_json(&field->vector, sample->expected.data + start, &sample->json);
        buffer_text(&sample->json, left > 1 ? "," : field->multi ? "]" : "");
    }
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    (void)err;
    const struct vectors *vectors = vectors_of(section);
    for (uint32_t row = 0; row < section->rows; row++) {
        buffer_bytes(&decoded->values[row], vectors_between(vectors, row, row + 1));
        if (section->field->type == FIELD_SPARSE && vectors_in_row(vectors, row) > 0)
            buffer_u32(&decoded->values[row], vectors_in_row(vectors, row));
    }
    buffer_u32(&decoded->summary, vectors->count);
    buffer_u8(&decoded->summary, vectors->ends != NULL);
    return VARVE_OK;
}

const struct subject vectors_subject = {variants, false, generate, decode};
