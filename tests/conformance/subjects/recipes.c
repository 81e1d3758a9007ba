#include "tests/conformance/subjects/recipes.h"

#include <inttypes.h>

const struct recipe recipes[] = {
    {"the least number", .step = 1},
    {"the greatest number", .step = 1, .least = UINT64_MAX},
    {"1 bit", .step = 1, .width = 1, .least = UINT64_MAX - 1},
    {"33 bits", .step = 1, .width = 33, .least = SIGN_BIT - 9},
    {"55 bits", .step = 1, .width = 55, .least = 1},
    {"56 bits", .step = 1, .width = 56},
    {"57 bits", .step = 1, .width = 57, .least = SIGN_BIT},
    {"58 bits", .step = 1, .width = 58},
    {"59 bits", .step = 1, .width = 59},
    {"60 bits", .step = 1, .width = 60},
    {"61 bits", .step = 1, .width = 61},
    {"62 bits", .step = 1, .width = 62},
    {"63 bits", .step = 1, .width = 63, .least = SIGN_BIT},
    {"64 bits", .step = 1, .width = 64},
    {"round numbers", .step = 1000, .width = 11, .least = 7},
    {"wide codes with a step", .step = 3, .width = 60, .least = 5},
    {"one step from end to end", .step = UINT64_MAX, .width = 1},
    {"many numbers a row", .step = 1, .width = 9, .more_values = 60},
    {"only the empty string", .distinct = 1},
    {"one string", .distinct = 1, .least_size = 5, .greatest_size = 5},
    {"repeats of one size", .distinct = 5, .least_size = 3, .greatest_size = 3},
    {"repeats from empty up", .distinct = 7, .greatest_size = 9},
    {"one repeat", .distinct = COLUMN_BLOCK_ROWS - 1, .least_size = 3, .greatest_size = 5},
    {"long repeats of one size", .distinct = 3, .least_size = 256, .greatest_size = 256},
    {"distinct of one size", .least_size = 4, .greatest_size = 4},
    {"distinct of many sizes", .least_size = 4, .greatest_size = 20},
    {"repeats around the longest term", .distinct = 4, .least_size = 254, .greatest_size = 257},
    {"distinct and long", .least_size = 250, .greatest_size = 400},
};

const int recipe_count = COUNT_OF(recipes);

const char *recipe_options(const struct recipe *recipe, bool is_multi)
{
    if (recipe->step > 0)
        return is_multi ? "{\"type\":\"u64\",\"multi\":true,\"stored\":false}"
                        : "{\"type\":\"u64\"}";
    return is_multi ? "{\"type\":\"keyword\",\"multi\":true,\"stored\":false}"
                    : "{\"type\":\"keyword\"}";
}

bool recipe_is_bulky(const struct recipe *recipe, bool is_multi)
{
    return recipe->least_size > COLUMN_BLOCK_BYTES / COLUMN_BLOCK_ROWS ||
           (is_multi && recipe->more_values > 0);
}

static void generate_number(const struct recipe *recipe, uint32_t turn, struct sample *sample)
{
    uint64_t greatest = recipe->width > 0 ? UINT64_MAX >> (64 - recipe->width) : 0;
    /* The first three settle the least, the width and the step. */
    uint64_t codes[] = {0, greatest, LESSER(greatest, 1)};
    uint64_t code = turn % 8 < COUNT_OF(codes) ? codes[turn % 8] : random_bits(recipe->width);
    struct column_value value = {.number = recipe->least + code * recipe->step};
    buffer_printf(&sample->json, "%" PRIu64, value.number);
    describe_value(COLUMN_NUMBERS, value, &sample->expected);
}

static void generate_string(const struct recipe *recipe, uint32_t turn, struct sample *sample)
{
    uint32_t number = recipe->distinct > 0 ? turn % recipe->distinct : turn;
    uint32_t size = recipe->least_size + number % (recipe->greatest_size - recipe->least_size + 1);
    buffer_u8(&sample->json, '"');
    size_t start = sample->json.size;
    /* Counting down from the middle keeps the least and the greatest from being first or last. */
    for (uint32_t i = 0; i < size; i++, number /= 26)
        buffer_u8(&sample->json, (uint8_t)('a' + (28 - number % 26) % 26));
    buffer_sized(&sample->expected, bytes_from(buffer_contents(&sample->json), start));
    buffer_u8(&sample->json, '"');
}

void recipe_generate(const struct recipe *recipe, uint32_t turn, struct sample *sample)
{
    (recipe->step > 0 ? generate_number : generate_string)(recipe, turn, sample);
}
