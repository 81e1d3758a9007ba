/* Works out from the cloud, in doubles and row by row, what a `near` should give. */
#include "tests/support/cloud.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* Of the largest score that the query could have. */
#define TOLERANCE 4e-6

struct expectation {
    const struct cloud *cloud;
    struct cloud_search search;
    float query[CLOUD_MOST_DIM];
    double query_squares;
    double tolerance;
    /* By key; not a number where the row does not match. */
    double *scores;
    /* The best scores, in order, as far as the page's end. */
    double *best;
    uint32_t best_count;
};

static void expectation_clear(struct expectation *expected)
{
    free(expected->scores);
    free(expected->best);
}

static double within_floats(double score)
{
    return fmax(-FLT_MAX, fmin(score, FLT_MAX));
}

static double plain_score(const struct expectation *expected, const float *values)
{
    enum vector_metric metric = expected->cloud->type.metric;
    bool is_distance = metric == METRIC_L2 || metric == METRIC_HAMMING;
    double product = 0;
    double squares = 0;
    for (size_t i = 0; i < expected->cloud->type.dim; i++) {
        double value = is_distance ? (double)values[i] - expected->query[i] : values[i];
        product += value * expected->query[i];
        squares += value * value;
    }
    if (is_distance)
        return within_floats(metric == METRIC_L2 ? -sqrt(squares) : -squares);
    return within_floats(metric == METRIC_DOT ? product
                                              : product / sqrt(squares * expected->query_squares));
}

static double row_score(const struct expectation *expected, uint32_t key)
{
    uint32_t count = expected->cloud->rows[key].count;
    double greatest = -INFINITY;
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        double score = plain_score(expected, cloud_vector(expected->cloud, key, i));
        greatest = GREATER(greatest, score);
        sum += score;
    }
    varve_combine combine = expected->search.near.combine;
    if (combine == VARVE_COMBINE_MAX)
        return greatest;
    return combine == VARVE_COMBINE_SUM ? within_floats(sum) : sum / count;
}

static bool matches(const struct cloud_search *search, const struct cloud_row *row)
{
    return row->exists && row->count > 0 && (search->soft_deleted || !row->is_soft_deleted) &&
           row->group >= search->groups_from &&
           (search->shades_below == 0 || row->shade < search->shades_below);
}

static void set_tolerance(struct expectation *expected)
{
    const struct cloud *cloud = expected->cloud;
    for (size_t i = 0; i < cloud->type.dim; i++)
        expected->query_squares += (double)expected->query[i] * expected->query[i];
    double size = cloud->type.encoding == ENCODING_U8 ? UINT8_MAX : 4.0 * cloud->scale;
    double length = size * sqrt(cloud->type.dim);
    double largest[] = {[METRIC_COSINE] = 1,
                        [METRIC_DOT] = length * sqrt(expected->query_squares),
                        [METRIC_L2] = length,
                        [METRIC_HAMMING] = 1};
    expected->tolerance =
        TOLERANCE * largest[cloud->type.metric] + cloud->type.dim * (double)FLT_TRUE_MIN;
}

static void score_every_row(struct expectation *expected)
{
    const struct cloud *cloud = expected->cloud;
    uint32_t wanted = expected->search.offset + expected->search.limit;
    expected->scores = calloc(cloud->keys, sizeof *expected->scores);
    expected->best = calloc(wanted + 1, sizeof *expected->best);
    REQUIRE(expected->scores && expected->best, "out of memory");
    for (uint32_t key = 0; key < cloud->keys; key++) {
        expected->scores[key] = NAN;
        if (!matches(&expected->search, &cloud->rows[key]))
            continue;
        double score = row_score(expected, key);
        uint32_t place = expected->best_count;
        for (; place > 0 && score > expected->best[place - 1]; place--)
            expected->best[place] = expected->best[place - 1];
        expected->best[place] = score;
        expected->best_count += expected->best_count < wanted;
        expected->scores[key] = score;
    }
}

static varve_results *run_search(const struct expectation *expected, varve_snapshot *snapshot)
{
    const struct cloud_search *search = &expected->search;
    const struct vector_type *type = &expected->cloud->type;
    varve_near near = search->near;
    near.size = sizeof near;
    near.field = "vector";
    uint8_t bits[CLOUD_MOST_DIM / 8];
    if (vector_is_binary(type)) {
        cloud_pack_bits(expected->cloud, expected->query, bits);
        near.bits = bits;
        near.byte_count = type->dim / 8;
    } else {
        near.values = expected->query;
        near.value_count = type->dim;
    }
    char filter[64];
    snprintf(filter, sizeof filter, "group:>=%u AND shade:<%u", search->groups_from,
             search->shades_below > 0 ? search->shades_below : CLOUD_SHADES);
    varve_request request = {.size = sizeof request,
                             .fields = (const char *[]){NULL},
                             .limit = search->limit,
                             .offset = search->offset,
                             .soft_deleted = search->soft_deleted,
                             .filter = search->groups_from > 0 || search->shades_below > 0 ? filter
                                                                                           : NULL,
                             .near = (const varve_near *[]){&near, NULL}};
    varve_results *results = NULL;
    MUST(varve_snapshot_search(snapshot, &request, &results, &last_error));
    return results;
}

static void check_chunks(const struct expectation *expected, const varve_results *results,
                         size_t hit, uint32_t key)
{
    uint32_t count = expected->cloud->is_multi ? expected->cloud->rows[key].count : 0;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < count; i++) {
        const varve_chunk *chunk = varve_results_chunk(results, hit, i);
        REQUIRE(chunk && chunk->ordinal < count && strcmp(chunk->field, "vector") == 0,
                "k%u lacks its chunk %u", key, i);
        double score = plain_score(expected, cloud_vector(expected->cloud, key, chunk->ordinal));
        REQUIRE(fabs(chunk->score - score) <= expected->tolerance &&
                    (i == 0 || chunk->score <= varve_results_chunk(results, hit, i - 1)->score),
                "chunk %u of k%u has the wrong score or place", i, key);
        seen |= 1U << chunk->ordinal;
    }
    REQUIRE(seen == (1U << count) - 1 && !varve_results_chunk(results, hit, count),
            "k%u has the wrong chunks", key);
}

/* Returns whether an exact search could have given it. */
static bool check_hit(struct expectation *expected, const varve_results *results, size_t place)
{
    const varve_hit *hit = varve_results_hit(results, place);
    uint32_t key = (uint32_t)strtoul(hit->key + 1, NULL, 10);
    double score = expected->scores[key];
    REQUIRE(!isnan(score), "%s does not match, or comes twice", hit->key);
    expected->scores[key] = NAN;
    REQUIRE(fabs(hit->score - score) <= expected->tolerance, "%s scores %.9g, not %.9g", hit->key,
            hit->score, score);
    REQUIRE(place == 0 || hit->score <= varve_results_hit(results, place - 1)->score,
            "hit %zu is out of order", place);
    check_chunks(expected, results, place, key);
    double best = expected->best[expected->search.offset + place];
    REQUIRE(!expected->search.near.exact || fabs(score - best) <= expected->tolerance,
            "exact hit %zu scores %.9g, not %.9g", place, score, best);
    return score >= expected->best[expected->best_count - 1] - expected->tolerance;
}

double cloud_check_search(const struct cloud *cloud, varve_snapshot *snapshot,
                          struct cloud_search search, uint64_t *random)
{
    SCOPED(expectation) expected = {.cloud = cloud, .search = search};
    cloud_draw(cloud, search.group, random, expected.query);
    set_tolerance(&expected);
    score_every_row(&expected);
    varve_results *results = run_search(&expected, snapshot);
    size_t count = expected.best_count - LESSER(expected.best_count, search.offset);
    REQUIRE(varve_results_count(results) == count, "the page has %zu hits, not %zu",
            varve_results_count(results), count);
    size_t found = 0;
    for (size_t place = 0; place < count; place++)
        found += check_hit(&expected, results, place);
    varve_results_free(results);
    return count > 0 ? (double)found / (double)count : 1;
}

static uint32_t zero_or_below(uint64_t *random, uint32_t limit)
{
    return random_below(random, 2) ? random_below(random, limit) : 0;
}

static struct cloud_search random_search(uint64_t *random, varve_near near)
{
    struct cloud_search search = {.near = near, .group = random_below(random, CLOUD_GROUPS)};
    search.near.combine = zero_or_below(random, VARVE_COMBINE_AVG + 1);
    search.limit = 1 + random_below(random, random_below(random, 8) > 0 ? 20 : 300);
    search.offset = zero_or_below(random, 8);
    search.soft_deleted = random_below(random, 4) == 0;
    search.shades_below = zero_or_below(random, random_below(random, 2) ? CLOUD_SHADES : 5);
    search.groups_from = zero_or_below(random, CLOUD_GROUPS / 2);
    return search;
}

void cloud_check_searches(const struct cloud *cloud, varve_snapshot *snapshot, uint64_t *random)
{
    varve_near hasty = {.probes = 1 + random_below(random, 2)};
    hasty.rerank = zero_or_below(random, 20);
    const varve_near options[] = {{.exact = true}, {0}, hasty};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        cloud_check_search(cloud, snapshot, random_search(random, options[i]), random);
}

void cloud_check_index(const struct cloud *cloud, struct fixture *fixture, uint64_t *random)
{
    varve_snapshot *snapshot = take_snapshot(fixture);
    cloud_check_documents(cloud, snapshot);
    for (int round = 0; round < 3; round++)
        cloud_check_searches(cloud, snapshot, random);
    /* Told to look everywhere, the codes must lead to every vector. */
    struct cloud_search thorough = {
        .near = {.probes = MAX_MODEL_LEAVES, .rerank = cloud->keys * cloud->most_vectors},
        .limit = LESSER(cloud->keys, 300)};
    REQUIRE(cloud_check_search(cloud, snapshot, thorough, random) == 1, "the codes miss a vector");
    varve_snapshot_release(snapshot);
    varve_reader_trim(fixture->reader);
    MUST(varve_verify(fixture->path, NULL, &last_error));
}
