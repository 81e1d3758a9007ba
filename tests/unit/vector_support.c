#include "tests/unit/vector_support.h"

#include <math.h>

#include "compaction/training/train.h"
#include "io/format/codes/build.h"
#include "io/format/model/probe.h"
#include "io/simd/kernels.h"

float random_normal(void)
{
    double radius = sqrt(-2 * log((double)(random_bits(32) + 1) * 0x1p-32));
    return (float)(radius * cos(2 * M_PI * (double)random_bits(32) * 0x1p-32));
}

/* From a quarter up to four in size, so that a sum of them loses none. */
void append_random_vector(const struct vector_type *type, struct buffer *values)
{
    for (uint32_t i = 0; i < type->dim; i += vector_is_binary(type) ? 8 : 1) {
        uint32_t sign = random_below(2);
        if (type->encoding == ENCODING_F32) {
            buffer_u32(values, sign << 31 | (uint32_t)((125U << 23) + random_bits(25)));
        } else if (type->encoding == ENCODING_F16) {
            uint16_t half = (uint16_t)(sign << 15 | ((13U << 10) + random_bits(12)));
            BUFFER_PUSH(values, half);
        } else {
            buffer_u8(values, (uint8_t)(random_bits(8) | (i == 0)));
        }
    }
}

static struct vectors one_each(const struct field *field, struct bytes values)
{
    size_t bytes = vector_bytes(&field->vector);
    uint32_t count = (uint32_t)(values.size / bytes);
    return (struct vectors){
        .values = values.data, .vector_bytes = bytes, .count = count, .rows = count};
}

void make_model(const struct field *field, const struct buffer *values, struct buffer *payload,
                struct model *model)
{
    if (!vector_needs_training(&field->vector)) {
        model_start(model, field, 0);
        return;
    }
    struct vectors vectors = one_each(field, buffer_contents(values));
    struct training_task task = {.field = field,
                                 .inputs = &(struct vector_input){.vectors = &vectors},
                                 .input_count = 1,
                                 .budget_bytes = 64 * MIB};
    EXPECT_OK(train_model(&task, payload, &error));
    EXPECT(model_decode(model, field, buffer_contents(payload)), "the model is malformed");
    model->fingerprint = random_u64();
}

void encoded_open(struct encoded *encoded, const struct field *field, const struct model *model,
                  struct bytes values)
{
    struct vectors vectors = one_each(field, values);
    SCOPED(sink) sink = {0};
    EXPECT_OK(codes_write(model, &vectors, &(struct progress){0}, &sink, &error));
    buffer_concat(&encoded->bytes, &sink.buffer);
    buffer_zeros(&encoded->bytes, KERNEL_READ_SLACK_BYTES);
    struct section section = {.field = field,
                              .rows = vectors.rows,
                              .bytes = bytes_at(encoded->bytes.data, sink.buffer.size),
                              .decoded = &encoded->codes};
    EXPECT(codes_representation.open(&section), "the codes are malformed");
}

static void estimate_run(const struct probe *probe, struct run run, float base, float *estimates)
{
    for (uint32_t start = 0; start < run.count; start += SCAN_ENTRIES) {
        uint32_t rows[SCAN_ENTRIES];
        float scores[SCAN_ENTRIES];
        struct run part = run_part(run, start, SCAN_ENTRIES);
        struct run_scan scan = {
            .run = part.data, .count = part.count, .base = base, .floor = -INFINITY};
        uint32_t count = vector_kernels->scan(&probe->table, &scan, rows, scores);
        for (uint32_t i = 0; i < count; i++)
            estimates[rows[i]] = scores[i];
    }
}

void estimate_rows(const struct model *model, const struct encoded *encoded, const void *query,
                   float *estimates)
{
    SCOPED(arena) arena = {0};
    struct probe probe;
    struct shortlist leaves;
    EXPECT_OK(probe_open(&probe, model, query, &arena, &error));
    EXPECT_OK(probe_make_table(&probe, &arena, &error));
    EXPECT_OK(probe_route(&probe, model->header.leaves, &arena, &leaves, &error));
    for (size_t i = leaves.count; i-- > 0;) {
        struct run run;
        EXPECT(codes_find_run(&encoded->codes, shortlist_label(&leaves, i), &run),
               "the table of runs is malformed");
        float base = model->kind == CODE_BITS ? 0 : probe.base + shortlist_score(&leaves, i);
        estimate_run(&probe, run, base, estimates);
    }
}
