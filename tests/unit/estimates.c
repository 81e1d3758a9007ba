/* What codes say of a score before any reranking: TurboQuant is right on average, and ScaNN's loss
 * makes it better on the nearest vectors than plain product quantization is. */
#include <math.h>
#include <stdio.h>

#include "io/format/model/probe.h"
#include "tests/unit/vector_support.h"

#define MOST_DIM 128
#define ROWS 1500
/* So many that a query has neighbours far nearer than the rest of their leaves. */
#define CLUSTERS 100
#define QUERIES 100
#define NEIGHBOURS 10

struct trial {
    struct schema *schema;
    const struct field *field;
    float centres[CLUSTERS][MOST_DIM];
    struct buffer values;
    struct buffer payload;
    struct model model;
    struct encoded encoded;
};

static void trial_clear(struct trial *trial)
{
    encoded_clear(&trial->encoded);
    buffer_clear(&trial->payload);
    buffer_clear(&trial->values);
    schema_unref(trial->schema);
}

static const float *row_of(const struct trial *trial, uint32_t row)
{
    return BUFFER_ITEMS(&trial->values, float) + (size_t)row * trial->field->vector.dim;
}

static void draw_near(const struct trial *trial, const float *centre, float spread, float *values)
{
    uint32_t dim = trial->field->vector.dim;
    for (uint32_t i = 0; i < dim; i++)
        values[i] = centre[i] + spread * random_normal() / sqrtf((float)dim);
    vector_normalise(values, dim);
}

static void trial_open(struct trial *trial, const char *options)
{
    char text[256];
    snprintf(text, sizeof text,
             "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
             "\"value\":{\"type\":\"dense\",%s}}}",
             options);
    trial->schema = schema_from(text);
    trial->field = schema_find(trial->schema, bytes_of("value"));
    for (size_t i = 0; i < CLUSTERS; i++)
        draw_near(trial, trial->centres[i], 1, trial->centres[i]);
    for (uint32_t row = 0; row < ROWS; row++) {
        float values[MOST_DIM];
        draw_near(trial, ANY_OF(trial->centres), 1, values);
        buffer_append(&trial->values, values, vector_bytes(&trial->field->vector));
    }
    make_model(trial->field, &trial->values, &trial->payload, &trial->model);
    encoded_open(&trial->encoded, trial->field, &trial->model, buffer_contents(&trial->values));
}

/* All vectors have unit length, so each metric follows from the product. */
static double right_estimate(const struct trial *trial, const float *query, uint32_t row)
{
    const float *values = row_of(trial, row);
    double product = 0;
    for (uint32_t i = 0; i < trial->field->vector.dim; i++)
        product += (double)query[i] * values[i];
    return trial->field->vector.metric == METRIC_DOT ? product : 2 * product - 2;
}

/* The mean error, in standard errors. Each row has its own query, which lies near it: a product
 * with an unrelated vector is 0 on average, however much it shrinks. */
static double measure_bias(const struct trial *trial)
{
    double sum = 0;
    double squares = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        float query[MOST_DIM];
        float estimates[ROWS];
        draw_near(trial, row_of(trial, row), 0.7F, query);
        estimate_rows(&trial->model, &trial->encoded, query, estimates);
        double miss = estimates[row] - right_estimate(trial, query, row);
        sum += miss;
        squares += miss * miss;
    }
    double mean = sum / ROWS;
    return mean / sqrt((squares / ROWS - mean * mean) / ROWS);
}

static void drop_signs(struct encoded *encoded)
{
    for (uint32_t leaf = 0; leaf < encoded->codes.footer.model_leaves; leaf++) {
        struct run run;
        ck_assert(codes_find_run(&encoded->codes, leaf, &run));
        for (uint32_t place = 0; place < run.count; place++) {
            uint32_t entry[MOST_DIM];
            run_read(run, place, entry);
            entry[ENTRY_SIGN_SCALE] = 0;
            run_write(encoded->bytes.data + (run.data - encoded->bytes.data), run.count,
                      run.entry_words, place, entry);
        }
    }
}

static const char *const turbo_options[] = {
    "\"method\":\"tq\",\"metric\":\"dot\",\"dim\":64",
    "\"method\":\"tq\",\"metric\":\"cosine\",\"dim\":37",
    "\"method\":\"ivf_tq\",\"metric\":\"dot\",\"dim\":48,\"leaves\":8",
    "\"method\":\"ivf_tq\",\"metric\":\"l2\",\"dim\":64,\"leaves\":8",
};

START_TEST(turboquant_is_unbiased_and_owes_that_to_its_signs)
{
    SCOPED(trial) trial = {0};
    trial_open(&trial, turbo_options[_i]);
    double bias = measure_bias(&trial);
    EXPECT(fabs(bias) < 4, "the mean error is %.1f standard errors", bias);
    drop_signs(&trial.encoded);
    double unsigned_bias = measure_bias(&trial);
    printf("%s: %.1f standard errors, and %.1f without signs\n", turbo_options[_i], bias,
           unsigned_bias);
    ck_assert_double_lt(unsigned_bias, -12);
}
END_TEST

/* The sum of the squared errors on the query's nearest rows. */
static double error_on_neighbours(const struct trial *trial, const struct encoded *encoded,
                                  const float *query, const struct shortlist *nearest)
{
    float estimates[ROWS];
    estimate_rows(&trial->model, encoded, query, estimates);
    double squares = 0;
    for (size_t i = 0; i < nearest->count; i++)
        squares += pow(estimates[shortlist_label(nearest, i)] - shortlist_score(nearest, i), 2);
    return squares;
}

static const char *const scann_options[] = {
    "\"method\":\"scann\",\"metric\":\"dot\",\"dim\":128,\"leaves\":8",
    "\"method\":\"scann\",\"metric\":\"cosine\",\"dim\":128,\"leaves\":8",
};

START_TEST(the_anisotropic_loss_beats_plain_product_quantization)
{
    SCOPED(trial) trial = {0};
    trial_open(&trial, scann_options[_i]);
    struct model plain_model = trial.model;
    plain_model.header.extra_weight = 0;
    SCOPED(encoded) plain = {0};
    encoded_open(&plain, trial.field, &plain_model, buffer_contents(&trial.values));
    double trained_error = 0;
    double plain_error = 0;
    for (int round = 0; round < QUERIES; round++) {
        float query[MOST_DIM];
        draw_near(&trial, ANY_OF(trial.centres), 1, query);
        SCOPED(arena) arena = {0};
        struct shortlist nearest;
        EXPECT_OK(shortlist_open(&nearest, NEIGHBOURS, &arena, &error));
        for (uint32_t row = 0; row < ROWS; row++)
            shortlist_offer(&nearest, (float)right_estimate(&trial, query, row), row);
        shortlist_cut(&nearest);
        trained_error += error_on_neighbours(&trial, &trial.encoded, query, &nearest);
        plain_error += error_on_neighbours(&trial, &plain, query, &nearest);
    }
    printf("%s: %.2f of the plain squared error\n", scann_options[_i], trained_error / plain_error);
    ck_assert_double_lt(trained_error, 0.6 * plain_error);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, turboquant_is_unbiased_and_owes_that_to_its_signs, 0,
                        COUNT_OF(turbo_options));
    tcase_add_loop_test(tests, the_anisotropic_loss_beats_plain_product_quantization, 0,
                        COUNT_OF(scann_options));
}
