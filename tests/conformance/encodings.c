/* Each recipe gets the encoding that it was made for, in every shape of block, and comes back. */
#include "tests/conformance/fixture.h"

static struct column_block block_at(const struct fixture *fixture, const struct specimen *specimen,
                                    uint32_t index)
{
    const struct section *section = subject_section(fixture, specimen->segment);
    struct row_block stored;
    struct column_block block;
    EXPECT(index < row_blocks_of(section)->count, "%s: no block %u", fixture->name, index);
    EXPECT_OK(row_blocks_get(section, index, &stored, &error));
    EXPECT_OK(column_block_open(section, &stored, &block, &error));
    return block;
}

/* Filters skip blocks by these, so they must be tight as well as true. */
static void check_extremes(const struct fixture *fixture, struct column_block block)
{
    bool has_least = false;
    bool has_greatest = false;
    for (uint32_t i = 0; i < block.value_count; i++) {
        struct column_value value = row_value((struct row_values){&block, i, 1}, 0);
        has_least |= column_value_compare(&value, &block.least) == 0;
        has_greatest |= column_value_compare(&value, &block.greatest) == 0;
    }
    EXPECT(has_least && has_greatest, "%s: a block's extremes are loose", fixture->name);
}

static void check_numbers(const struct recipe *recipe, const struct column_block *block)
{
    ck_assert_uint_eq(block->least.number, recipe->least);
    ck_assert_uint_eq(block->step, recipe->step);
    ck_assert_uint_eq(block->codes.width, recipe->width > 56 ? 64 : recipe->width);
}

static void check_strings(const struct recipe *recipe, const struct column_block *block)
{
    bool has_codes = recipe->distinct > 0;
    ck_assert_int_eq(block->shares_strings, has_codes && recipe->greatest_size <= MAX_TERM_BYTES);
    ck_assert_uint_eq(block->strings.count, has_codes ? recipe->distinct : block->rows);
    ck_assert_int_eq(block->has_codes, has_codes);
    ck_assert_int_eq(block->strings.ends.data != NULL,
                     block->shares_strings || recipe->least_size < recipe->greatest_size);
}

START_TEST(the_encoding_suits_the_values)
{
    const struct recipe *recipe = &recipes[_i];
    SCOPED(fixture) fixture = {0};
    fixture_open_recipe(&fixture, recipe, false);
    SCOPED(specimen) specimen = {0};
    specimen_generate(&specimen, &fixture, COLUMN_BLOCK_ROWS + 1, IN_EVERY_ROW);
    specimen_check(&specimen, &fixture, NULL);
    struct column_block block = block_at(&fixture, &specimen, 0);
    ck_assert_int_eq(block.shape, SHAPE_ONE_EACH);
    ck_assert_int_eq(block.rows < COLUMN_BLOCK_ROWS, recipe_is_bulky(recipe, false));
    ck_assert_int_eq(block.kind, recipe->step > 0 ? COLUMN_NUMBERS : COLUMN_STRINGS);
    (block.kind == COLUMN_NUMBERS ? check_numbers : check_strings)(recipe, &block);
    check_extremes(&fixture, block);
    check_extremes(&fixture, block_at(&fixture, &specimen, 1));
}
END_TEST

START_TEST(rows_may_have_no_value_or_several)
{
    const struct recipe *recipe = &recipes[_i / 2];
    bool is_multi = _i % 2;
    SCOPED(fixture) fixture = {0};
    fixture_open_recipe(&fixture, recipe, is_multi);
    SCOPED(specimen) specimen = {0};
    for (uint32_t row = 0; row < COLUMN_BLOCK_ROWS; row++)
        buffer_u32(&specimen.serials, fixture_add_sample(&fixture, false));
    specimen_generate(&specimen, &fixture, COLUMN_BLOCK_ROWS + 70, IN_MOST_ROWS);
    specimen_check(&specimen, &fixture, NULL);
    ck_assert_int_eq(block_at(&fixture, &specimen, 0).shape, SHAPE_EMPTY);
    struct column_block block = block_at(&fixture, &specimen, 1);
    ck_assert_int_eq(block.shape, is_multi ? SHAPE_ANY : SHAPE_AT_MOST_ONE);
    ck_assert_int_eq(block.rows < COLUMN_BLOCK_ROWS, recipe_is_bulky(recipe, is_multi));
    check_extremes(&fixture, block);
}
END_TEST

/* All but one of the values that end a block, and then a row with as many as a row may have. */
START_TEST(the_fullest_block_can_be_read)
{
    static const struct recipe empty_strings = {"empty strings", .distinct = 1};
    const uint32_t counts[] = {COLUMN_BLOCK_BYTES / sizeof(uint32_t) - 1, MAX_FIELD_VALUES};
    SCOPED(fixture) fixture = {0};
    fixture_open_recipe(&fixture, &empty_strings, true);
    SCOPED(specimen) specimen = {0};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct sample *sample = fixture_sample(&fixture, fixture_add_sample(&fixture, false));
        sample->json.size--;
        for (uint32_t value = 0; value < counts[i]; value++)
            buffer_text(&sample->json, value == 0 ? ",\"value\":[\"\"" : ",\"\"");
        buffer_text(&sample->json, "]}");
        buffer_zeros(&sample->expected, counts[i]);
        buffer_u32(&specimen.serials, sample->serial);
    }
    specimen_build(&specimen, &fixture);
    specimen_check(&specimen, &fixture, NULL);
    ck_assert_uint_eq(block_at(&fixture, &specimen, 0).value_count, counts[0] + counts[1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_encoding_suits_the_values, 0, recipe_count);
    tcase_add_loop_test(tests, rows_may_have_no_value_or_several, 0, 2 * recipe_count);
    tcase_add_test(tests, the_fullest_block_can_be_read);
}
