/* A model is trained the same each time and comes back as it was stored. One that is cut short is
 * refused, and one that is damaged under a fitting checksum keeps its users in bounds. */
#include <stdio.h>

#include "tests/conformance/spoil.h"

#define VECTORS 120
#define DAMAGED_ROUNDS 150

static const char *const options[] = {
    "\"type\":\"dense\",\"dim\":17,\"method\":\"ivf_tq\",\"leaves\":20",
    "\"type\":\"dense\",\"dim\":5,\"method\":\"scann\",\"metric\":\"dot\",\"leaves\":50",
    "\"type\":\"binary\",\"dim\":40,\"method\":\"ivf\",\"leaves\":17",
    "\"type\":\"binary\",\"dim\":72,\"method\":\"scann\",\"leaves\":50",
};

struct trained {
    struct schema *schema;
    const struct field *field;
    struct buffer values;
    struct buffer payload;
    struct model model;
};

static void trained_open(struct trained *trained, int number)
{
    char text[256];
    snprintf(text, sizeof text,
             "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},\"value\":{%s}}}",
             options[number]);
    trained->schema = schema_from(text);
    trained->field = value_field(trained->schema);
    for (uint32_t i = 0; i < VECTORS; i++)
        append_random_vector(&trained->field->vector, &trained->values);
    make_model(trained->field, &trained->values, &trained->payload, &trained->model);
}

static void trained_clear(struct trained *trained)
{
    buffer_clear(&trained->values);
    buffer_clear(&trained->payload);
    schema_unref(trained->schema);
}

START_TEST(a_model_comes_back_as_it_was)
{
    SCOPED(trained) trained = {0};
    trained_open(&trained, _i);
    ck_assert_uint_eq(trained.model.header.trained_on, VECTORS);
    ck_assert_uint_gt(trained.model.header.leaves, trained.field->vector.leaves / 2);
    ck_assert_uint_le(trained.model.header.leaves, trained.field->vector.leaves);
    SCOPED(buffer) again = {0};
    model_encode(&trained.model, &again);
    ck_assert(bytes_equal(buffer_contents(&again), buffer_contents(&trained.payload)));
}
END_TEST

START_TEST(every_set_of_kernels_makes_the_same_model_and_codes)
{
    SCOPED(trained) trained = {0};
    trained_open(&trained, _i);
    SCOPED(encoded) expected = {0};
    encoded_open(&expected, trained.field, &trained.model, buffer_contents(&trained.values));
    for (unsigned set = 0; vector_kernels_supported(set); set++) {
        vector_kernels = vector_kernels_supported(set);
        SCOPED(buffer) payload = {0};
        SCOPED(encoded) found = {0};
        struct model model;
        make_model(trained.field, &trained.values, &payload, &model);
        encoded_open(&found, trained.field, &trained.model, buffer_contents(&trained.values));
        EXPECT(bytes_equal(buffer_contents(&payload), buffer_contents(&trained.payload)) &&
                   bytes_equal(buffer_contents(&found.bytes), buffer_contents(&expected.bytes)),
               "%s differs", vector_kernels->name);
    }
}
END_TEST

START_TEST(truncation_is_refused)
{
    SCOPED(trained) trained = {0};
    trained_open(&trained, _i);
    for (size_t size = 0; size < trained.payload.size; size++) {
        AUTO_FREE uint8_t *bytes = exact_copy(bytes_at(trained.payload.data, size));
        struct model model;
        EXPECT(!model_decode(&model, trained.field, bytes_at(bytes, size)), "size %zu passed",
               size);
    }
}
END_TEST

static void encode_and_estimate(const struct trained *trained, const struct model *model)
{
    SCOPED(encoded) encoded = {0};
    encoded_open(&encoded, trained->field, model, buffer_contents(&trained->values));
    ck_assert_uint_ge(encoded.codes.footer.entries, VECTORS);
    float estimates[VECTORS];
    /* A stored vector of these encodings is also a query. */
    estimate_rows(model, &encoded, trained->values.data, estimates);
}

START_TEST(resealed_damage_stays_in_bounds)
{
    SCOPED(trained) trained = {0};
    trained_open(&trained, _i);
    size_t size = trained.payload.size;
    size_t refused = 0;
    for (size_t round = 0; round < DAMAGED_ROUNDS; round++) {
        AUTO_FREE uint8_t *bytes = exact_copy(buffer_contents(&trained.payload));
        do
            spoil(bytes, size);
        while (one_in(2));
        struct model model;
        if (model_decode(&model, trained.field, bytes_at(bytes, size)))
            encode_and_estimate(&trained, &model);
        else
            refused++;
    }
    ck_assert(refused > 0 && refused < DAMAGED_ROUNDS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_model_comes_back_as_it_was, 0, COUNT_OF(options));
    tcase_add_loop_test(tests, every_set_of_kernels_makes_the_same_model_and_codes, 0,
                        COUNT_OF(options));
    tcase_add_loop_test(tests, truncation_is_refused, 0, COUNT_OF(options));
    tcase_add_loop_test(tests, resealed_damage_stays_in_bounds, 0, COUNT_OF(options));
}
