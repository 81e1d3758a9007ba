/* A row's values are the indexed forms, in the order given. They are worked out here afresh. */
#include <float.h>
#include <time.h>

#include "tests/conformance/subjects/recipes.h"

/* One string in so many fills a block by itself. */
#define LARGE_EVERY 1500
/* The first and the last second of the years 0 to 9999. */
#define FIRST_SECOND INT64_C(-62167219200)
#define LAST_SECOND INT64_C(253402300799)

#define SINGLE_AND_MULTI(text)                  \
    {.options = "{" text ",\"stored\":false}"}, \
    {                                           \
        .options = "{" text ",\"multi\":true}"  \
    }

static const struct variant variants[] = {
    SINGLE_AND_MULTI("\"type\":\"keyword\""),
    SINGLE_AND_MULTI("\"type\":\"i64\""),
    SINGLE_AND_MULTI("\"type\":\"u64\""),
    SINGLE_AND_MULTI("\"type\":\"f64\""),
    SINGLE_AND_MULTI("\"type\":\"bool\""),
    SINGLE_AND_MULTI("\"type\":\"date\""),
    SINGLE_AND_MULTI("\"type\":\"bytes\""),
    SINGLE_AND_MULTI("\"type\":\"text\",\"column\":true"),
    {0},
};

static void expect_number(struct sample *sample, uint64_t number)
{
    buffer_sized(&sample->expected, bytes_at(&number, sizeof number));
}

/* The width changes along the rows, so that blocks differ in theirs. */
static uint64_t some_bits(const struct sample *sample)
{
    static const unsigned widths[] = {64, 3, 0, 33, 32, 17};
    unsigned width = widths[sample->serial / COLUMN_BLOCK_ROWS % COUNT_OF(widths)];
    static const uint64_t ends[] = {0, UINT64_MAX, SIGN_BIT, SIGN_BIT - 1};
    return width == 64 && one_in(8) ? ANY_OF(ends) : random_bits(width);
}

/* Short ones repeat, and the long ones lie on both sides of the longest term. */
static uint32_t some_size(const struct sample *sample)
{
    if (sample->serial % LARGE_EVERY == LARGE_EVERY - 1)
        return COLUMN_BLOCK_BYTES;
    return sample->serial % 32 == 31 ? MAX_TERM_BYTES - 1 + random_below(3) : random_below(12);
}

static void generate_string(struct sample *sample)
{
    SCOPED(buffer) text = {0};
    append_random_letters(&text, some_size(sample));
    buffer_u8(&sample->json, '"');
    buffer_concat(&sample->json, &text);
    buffer_u8(&sample->json, '"');
    buffer_sized(&sample->expected, buffer_contents(&text));
}

static void generate_i64(struct sample *sample)
{
    uint64_t bits = some_bits(sample);
    buffer_printf(&sample->json, "%" PRId64, (int64_t)bits);
    expect_number(sample, bits ^ SIGN_BIT);
}

static void generate_u64(struct sample *sample)
{
    uint64_t bits = some_bits(sample);
    buffer_printf(&sample->json, "%" PRIu64, bits);
    expect_number(sample, bits);
}

static void generate_f64(struct sample *sample)
{
    static const double ends[] = {-DBL_MAX, -DBL_TRUE_MIN, -0.0, DBL_TRUE_MIN, DBL_MAX};
    double number = one_in(16) ? ANY_OF(ends) : (double)(int64_t)some_bits(sample) / 8;
    buffer_printf(&sample->json, "%.17g", number);
    expect_number(sample, number < 0 ? ~load_u64(&number) : load_u64(&number) | SIGN_BIT);
}

static void generate_bool(struct sample *sample)
{
    bool value = one_in(2);
    buffer_text(&sample->json, value ? "true" : "false");
    expect_number(sample, value);
}

static void generate_date(struct sample *sample)
{
    time_t seconds = (time_t)random_bits(33) - UINT32_MAX;
    uint32_t fraction = random_below(1000000);
    if (one_in(16)) {
        seconds = one_in(2) ? FIRST_SECOND : LAST_SECOND;
        fraction = seconds < 0 ? 0 : 999999;
    }
    struct tm time;
    char text[32];
    strftime(text, sizeof text, "%m-%dT%T", gmtime_r(&seconds, &time));
    buffer_printf(&sample->json, "\"%04d-%s.%06uZ\"", 1900 + time.tm_year, text, fraction);
    expect_number(sample, (uint64_t)(seconds * 1000000 + fraction) ^ SIGN_BIT);
}

static void generate_bytes(struct sample *sample)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t groups = random_below(4);
    buffer_varint(&sample->expected, 3 * groups);
    buffer_u8(&sample->json, '"');
    for (uint32_t i = 0; i < groups; i++) {
        uint64_t bits = random_bits(24);
        for (int shift = 18; shift >= 0; shift -= 6)
            buffer_u8(&sample->json, alphabet[bits >> shift & 63]);
        for (int shift = 16; shift >= 0; shift -= 8)
            buffer_u8(&sample->expected, (uint8_t)(bits >> shift));
    }
    buffer_u8(&sample->json, '"');
}

static void (*const generators[FIELD_TYPE_COUNT])(struct sample *sample) = {
    [FIELD_TEXT] = generate_string, [FIELD_KEYWORD] = generate_string, [FIELD_I64] = generate_i64,
    [FIELD_U64] = generate_u64,     [FIELD_F64] = generate_f64,        [FIELD_BOOL] = generate_bool,
    [FIELD_DATE] = generate_date,   [FIELD_BYTES] = generate_bytes,
};

static void generate(const struct schema *schema, bool has_value, struct sample *sample)
{
    if (!has_value)
        return;
    const struct field *field = value_field(schema);
    buffer_text(&sample->json, field->multi ? ",\"value\":[" : ",\"value\":");
    const struct recipe *recipe = sample->variant->recipe;
    uint32_t more = recipe ? recipe->more_values : 0;
    for (uint32_t i = 0, count = field->multi ? 1 + more + random_below(3) : 1; i < count; i++) {
        buffer_text(&sample->json, i > 0 ? "," : "");
        if (recipe)
            recipe_generate(recipe, sample->serial + i, sample);
        else
            generators[field->type](sample);
    }
    buffer_text(&sample->json, field->multi ? "]" : "");
}

void describe_value(enum column_kind kind, struct column_value value, struct buffer *out)
{
    buffer_sized(out, kind == COLUMN_NUMBERS ? bytes_at(&value.number, sizeof value.number)
                                             : value.string);
}

void describe_row(struct row_values values, struct buffer *out)
{
    for (uint32_t i = 0; i < values.count; i++)
        describe_value(values.block->kind, row_value(values, i), out);
}

static varve_status decode(const struct section *section, const uint64_t *live,
                           struct decoded *decoded, varve_error *err)
{
    (void)live;
    for (uint32_t row = 0; row < section->rows;) {
        struct row_block stored;
        struct column_block block;
        TRY(row_blocks_find(section, row, &stored, err));
        TRY(column_block_open(section, &stored, &block, err));
        EXPECT(row - stored.first_row < stored.rows, "row %u is not in the block found", row);
        EXPECT(stored.first_row + stored.rows <= section->rows, "a block passes the last row");
        for (uint32_t place = 0; place < stored.rows; place++)
            describe_row(column_block_row(&block, place),
                         &decoded->values[stored.first_row + place]);
        if (block.damaged)
            return fail_section(err, section);
        row = stored.first_row + stored.rows;
    }
    return VARVE_OK;
}

const struct subject column_subject = {variants, false, generate, decode};
