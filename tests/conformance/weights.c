/* A sparse weight is rounded once, to the nearest that its field can hold. No rewrite changes its
 * bits, its scale or its minimum, and only a reordering changes the order of the records. */
#include <math.h>
#include <stdio.h>

#include "io/format/bmp/block.h"
#include "io/format/maxscore/maxscore.h"
#include "io/json/write.h"
#include "tests/conformance/bulk.h"

#define DIMENSIONS 12
#define INPUT_ROWS 700
#define INPUTS 3
#define LEAST_WEIGHT 1.0F
#define WEIGHT_SPAN 3.0F

static const struct {
    const char *options;
    /* Half of the widest step between two weights that it can hold. */
    float greatest_error;
} fields[] = {
    {"\"weights\":\"f32\"", 0},
    {"\"weights\":\"f16\"", 0x1p-10F},
    {"\"weights\":\"u8\"", WEIGHT_SPAN / 255 / 2},
    {"\"weights\":\"u4\"", WEIGHT_SPAN / 15 / 2},
    {"\"method\":\"bmp\"", (LEAST_WEIGHT + WEIGHT_SPAN) / 255 / 2},
    {"\"method\":\"bmp\",\"reorder\":true", (LEAST_WEIGHT + WEIGHT_SPAN) / 255 / 2},
};

/* One for each row. A BMP weight has its impact for bits, and no minimum. */
struct record {
    struct coded_weight weights[DIMENSIONS];
    uint32_t has;
    /* In the field's own order. */
    uint32_t place;
};

static float given[INPUT_ROWS][DIMENSIONS];

/* The first dimension is in every row, and the last in few. */
static void write_vector(uint32_t row, struct buffer *json)
{
    buffer_text(json, ",\"value\":{");
    for (uint32_t dimension = 0; dimension < DIMENSIONS; dimension++) {
        float weight = LEAST_WEIGHT + WEIGHT_SPAN * (float)random_bits(24) * 0x1p-24F;
        given[row][dimension] = one_in(1 + dimension * dimension) ? weight : 0;
        json_write_comma(json);
        buffer_printf(json, "\"%u\":", dimension);
        json_write_float(json, given[row][dimension]);
    }
    buffer_u8(json, '}');
}

static void read_maxscore(const struct section *section, struct record *records)
{
    const struct maxscore *index = maxscore_of(section);
    for (uint32_t number = 0; number < index->footer.dimension_count; number++) {
        uint32_t dimension = u32_at(index->dimensions, number);
        struct maxscore_list list;
        EXPECT(maxscore_open_list(index, number, &list), "a list is malformed");
        for (uint32_t which = 0; which < list.block_count; which++) {
            struct maxscore_block block;
            struct coded_weight codes[MAXSCORE_ARRAY];
            EXPECT(maxscore_read_block(&list, which, &block) && maxscore_block_codes(&block, codes),
                   "a block is malformed");
            for (uint32_t i = 0; i < block.count; i++) {
                records[block.records[i]].weights[dimension] = codes[i];
                records[block.records[i]].has |= 1U << dimension;
            }
        }
    }
}

static void read_bmp(const struct section *section, const struct order *order,
                     struct record *records)
{
    SCOPED(buffer) postings = {0};
    for (uint32_t number = 0; number < bmp_of(section)->block_count; number++) {
        struct bmp_block block;
        EXPECT_OK(bmp_read_block(section, number, &block, &postings, &error));
        for (size_t i = 0; i < BUFFER_COUNT(&postings, uint64_t); i++) {
            uint64_t posting = u64_at(postings.data, i);
            uint32_t slot = bmp_posting_slot(posting);
            struct record *record = &records[order_item(order, number * BMP_BLOCK_RECORDS + slot)];
            record->weights[upper_half(posting)] =
                (struct coded_weight){bmp_posting_impact(posting), 0, f32_at(block.scales, slot)};
            record->has |= 1U << upper_half(posting);
        }
    }
}

static struct record *records_of(const struct specimen *specimen)
{
    const struct segment *segment = specimen->segment;
    EXPECT_OK(segment_verify(segment, NULL, &error));
    const struct order *order = segment_order(segment, value_field(segment->schema));
    struct record *records = calloc(segment->rows, sizeof *records);
    EXPECT(records, "out of memory");
    const struct section *bmp = bulk_section(specimen, "value", REPRESENTATION_BMP);
    if (bmp)
        read_bmp(bmp, order, records);
    else
        read_maxscore(bulk_section(specimen, "value", REPRESENTATION_MAXSCORE), records);
    for (uint32_t row = 0; row < segment->rows; row++)
        records[row].place = order_place(order, row);
    return records;
}

static void expect_nearest(const struct specimen *specimen, float greatest_error)
{
    enum vector_encoding encoding = value_field(specimen->segment->schema)->vector.encoding;
    AUTO_FREE struct record *records = records_of(specimen);
    for (uint32_t row = 0; row < INPUT_ROWS; row++) {
        for (uint32_t dimension = 0; dimension < DIMENSIONS; dimension++) {
            float wanted = given[row][dimension];
            float found = coded_weight_value(encoding, records[row].weights[dimension]);
            EXPECT((records[row].has >> dimension & 1) == (wanted > 0) &&
                       fabsf(found - wanted) <= greatest_error * 1.001F,
                   "row %u has %g for %g", row, found, wanted);
        }
    }
}

static void expect_same_weights(const struct record *found, const struct record *expected)
{
    EXPECT(found->has == expected->has &&
               bytes_equal(bytes_at(found->weights, sizeof found->weights),
                           bytes_at(expected->weights, sizeof expected->weights)),
           "the weights at place %u have changed", found->place);
}

static void expect_kept(struct specimen *const *inputs, const struct specimen *output)
{
    AUTO_FREE struct record *after = records_of(output);
    uint32_t first_row = 0;
    for (; *inputs; inputs++) {
        const struct segment *segment = (*inputs)->segment;
        const uint64_t *live = (*inputs)->live;
        const struct order *order = segment_order(segment, value_field(segment->schema));
        AUTO_FREE struct record *before = records_of(*inputs);
        SCOPED(row_map) map = {0};
        EXPECT_OK(row_map_open(&map, live, segment->rows, first_row, &error));
        for (uint32_t place = 0; place < segment->rows; place++) {
            uint32_t row = order_item(order, place);
            if (!row_map_keeps(&map, row))
                continue;
            const struct record *kept = &after[row_map_place(&map, row)];
            expect_same_weights(kept, &before[row]);
            EXPECT(kept->place == first_row++, "the record at place %u has moved", place);
        }
    }
    ck_assert_uint_eq(first_row, output->segment->rows);
}

static void shuffle_and_compare(struct specimen *specimen, struct fixture *fixture)
{
    AUTO_FREE struct record *before = records_of(specimen);
    specimen_shuffle(specimen, fixture, value_field(fixture->schema), AMPLE_BUDGET_BYTES);
    AUTO_FREE struct record *after = records_of(specimen);
    for (uint32_t row = 0; row < specimen->segment->rows; row++)
        expect_same_weights(&after[row], &before[row]);
}

START_TEST(no_rewrite_changes_a_weight)
{
    char text[256];
    snprintf(text, sizeof text,
             "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
             "\"value\":{\"type\":\"sparse\",%s}}}",
             fields[_i].options);
    SCOPED(fixture) fixture = {0};
    fixture_open_schema(&fixture, text);
    struct specimen built[INPUTS] = {0};
    for (uint32_t i = 0; i < INPUTS; i++) {
        bulk_build(&built[i], &fixture, INPUT_ROWS, write_vector);
        expect_nearest(&built[i], fields[_i].greatest_error);
        if (value_field(fixture.schema)->reorder && i != 1)
            shuffle_and_compare(&built[i], &fixture);
    }
    bulk_kill(&built[0], 0, INPUT_ROWS, 3);
    bulk_kill(&built[1], 100, 500, 1);
    struct specimen *inputs[] = {&built[0], &built[1], &built[2], NULL};
    SCOPED(specimen) merged = {0};
    EXPECT_OK(bulk_compact(&fixture, inputs, (struct rewrite){0}, &merged));
    expect_kept(inputs, &merged);

    /* Its blocks now have weights of several scales. */
    bulk_kill(&merged, 1, merged.segment->rows, 2);
    SCOPED(specimen) compacted = {0};
    struct specimen *again[] = {&merged, NULL};
    EXPECT_OK(bulk_compact(&fixture, again, (struct rewrite){0}, &compacted));
    expect_kept(again, &compacted);
    for (uint32_t i = 0; i < INPUTS; i++)
        specimen_clear(&built[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_rewrite_changes_a_weight, 0, COUNT_OF(fields));
}
