#include "compaction/training/calibrate.h"

#include "io/format/codes/encoder.h"
#include "io/format/model/probe.h"
#include "io/simd/kernels.h"

#include <math.h>

/* Above the promised recall of 0.95, for what the codes lose and for the error of this
 * measurement. */
#define WANTED_COVERAGE 0.975
/* What the tree may lose of that. Where it would lose more, the beam takes in every branch. */
#define BEAM_LOSS 0.002
/* One held-out vector in so many lies beyond the usual distance. */
#define STRAY_ONE_IN 20
/* And one in so many has less than the usual score. */
#define UNUSUAL_ONE_IN 50
/* So many vectors stay in the cache while every query is scored against them. */
#define BLOCK_BYTES (64 * KIB)
#define MOST_BLOCK_VECTORS 256
/* Each try has one more probe or branch for so many of the last. */
#define GROWTH_ONE_IN 8

struct trial_query {
    const uint8_t *stored;
    /* As the exact kernels take it. */
    void *vector;
    struct probe probe;
    /* Labelled with the points' numbers. */
    struct shortlist nearest;
    /* The leaves of each of those, which may be the same. */
    uint32_t firsts[CALIBRATED_HITS];
    uint32_t seconds[CALIBRATED_HITS];
};

struct calibration {
    struct model *model;
    const struct clustering *leaves;
    const uint8_t *const *sample;
    struct trial_query *queries;
    uint32_t query_count;
    float *values;
    struct arena arena;
};

static void calibration_clear(struct calibration *calibration)
{
    arena_clear(&calibration->arena);
}

static varve_status open_query(struct calibration *calibration, const uint8_t *stored,
                               struct trial_query *query, varve_error *err)
{
    const struct vector_type *type = &calibration->model->type;
    size_t size = vector_is_binary(type) ? vector_bytes(type) : type->dim * sizeof(float);
    query->stored = stored;
    query->vector = arena_zeroed(&calibration->arena, size + CACHE_LINE_BYTES);
    if (!query->vector)
        return fail_memory(err);
    if (vector_is_binary(type))
        memcpy(query->vector, stored, size);
    else
        vector_decode(type, stored, query->vector);
    if (type->metric == METRIC_COSINE)
        vector_normalise(query->vector, type->dim);
    TRY(probe_open(&query->probe, calibration->model, query->vector, &calibration->arena, err));
    return shortlist_open(&query->nearest, CALIBRATED_HITS, &calibration->arena, err);
}

struct sample_block {
    uint8_t *values;
    uint32_t numbers[MOST_BLOCK_VECTORS];
    uint32_t first;
    uint32_t count;
};

static void score_block(const struct vector_type *type, const struct sample_block *block,
                        struct trial_query *query)
{
    float scores[MOST_BLOCK_VECTORS];
    if (vector_is_binary(type))
        vector_kernels->score_bits(vector_bytes(type), query->vector, block->values, block->numbers,
                                   block->count, scores);
    else
        vector_kernels->score(type, query->vector, block->values, block->numbers, block->count,
                              scores);
    size_t bytes = vector_bytes(type);
    for (uint32_t i = 0; i < block->count; i++) {
        /* Where floats are not enough, the cause is nearly always a distance of zero. */
        float score = isnan(scores[i]) ? 0 : scores[i];
        /* A real query has no copies in the index to make its search easy. */
        if (score > query->nearest.floor &&
            memcmp(block->values + i * bytes, query->stored, bytes) != 0)
            shortlist_offer(&query->nearest, score, block->first + i);
    }
}

/* By exact scores. Among the rounded points, the rounding's own misses would go unseen. */
static varve_status find_neighbours(struct calibration *calibration, varve_error *err)
{
    const struct clustering *leaves = calibration->leaves;
    size_t bytes = vector_bytes(&calibration->model->type);
    uint32_t most = (uint32_t)LESSER(BLOCK_BYTES / bytes, MOST_BLOCK_VECTORS);
    struct sample_block block = {
        .values = arena_zeroed(&calibration->arena, most * bytes + KERNEL_READ_SLACK_BYTES)};
    if (!block.values)
        return fail_memory(err);
    for (; block.first < leaves->point_count; block.first += block.count) {
        block.count = LESSER(leaves->point_count - block.first, most);
        for (uint32_t i = 0; i < block.count; i++) {
            block.numbers[i] = i;
            memcpy(block.values + i * bytes, calibration->sample[block.first + i], bytes);
        }
        for (uint32_t i = 0; i < calibration->query_count; i++)
            score_block(&calibration->model->type, &block, &calibration->queries[i]);
        TRY(progress_advance(&leaves->progress, 0, err));
    }
    return VARVE_OK;
}

static varve_status place_neighbours(const struct calibration *calibration,
                                     struct trial_query *query, varve_error *err)
{
    struct narrowed points[CALIBRATED_HITS];
    shortlist_cut(&query->nearest);
    for (size_t i = 0; i < query->nearest.count; i++) {
        uint32_t number = shortlist_label(&query->nearest, i);
        points[i] = calibration->leaves->points[number];
        query->firsts[i] = calibration->leaves->places[number];
        query->seconds[i] = query->firsts[i];
    }
    if (calibration->model->header.copies == 1)
        return VARVE_OK;
    return points_assign_again(calibration->model, points, query->firsts, query->nearest.count,
                               query->seconds, err);
}

static bool has_label(const struct shortlist *list, uint32_t label)
{
    for (size_t i = 0; i < list->count; i++)
        if (shortlist_label(list, i) == label)
            return true;
    return false;
}

/* The share of the neighbours that lie in the probed leaves. */
static varve_status measure_coverage(const struct calibration *calibration, double *coverage,
                                     varve_error *err)
{
    SCOPED(arena) arena = {0};
    size_t covered = 0;
    size_t total = 0;
    for (uint32_t i = 0; i < calibration->query_count; i++) {
        const struct trial_query *query = &calibration->queries[i];
        struct shortlist probed;
        arena_reset(&arena);
        TRY(probe_route(&query->probe, calibration->model->header.probes, &arena, &probed, err));
        for (size_t place = 0; place < query->nearest.count; place++)
            covered += has_label(&probed, query->firsts[place]) ||
                       has_label(&probed, query->seconds[place]);
        total += query->nearest.count;
    }
    *coverage = total > 0 ? (double)covered / (double)total : 1;
    return progress_advance(&calibration->leaves->progress, 0, err);
}

static varve_status choose_probes(const struct calibration *calibration, double *coverage,
                                  varve_error *err)
{
    struct model_header *header = &calibration->model->header;
    header->beam = header->branches;
    for (uint32_t probes = 1;; probes += 1 + probes / GROWTH_ONE_IN) {
        header->probes = LESSER(probes, header->leaves);
        TRY(measure_coverage(calibration, coverage, err));
        if (*coverage >= WANTED_COVERAGE || header->probes == header->leaves)
            return VARVE_OK;
    }
}

static varve_status choose_beam(const struct calibration *calibration, double least_coverage,
                                varve_error *err)
{
    struct model_header *header = &calibration->model->header;
    for (header->beam = 1; header->beam < header->branches;
         header->beam += 1 + header->beam / GROWTH_ONE_IN) {
        double coverage = 0;
        TRY(measure_coverage(calibration, &coverage, err));
        if (coverage >= least_coverage)
            return VARVE_OK;
    }
    header->beam = header->branches;
    return VARVE_OK;
}

static float last_score(struct shortlist *list)
{
    shortlist_sort(list);
    return list->count > 0 ? shortlist_score(list, list->count - 1) : 0;
}

static varve_status measure_distances(struct calibration *calibration,
                                      const uint8_t *const *vectors, varve_error *err)
{
    struct model *model = calibration->model;
    SCOPED(code_encoder) encoder = {0};
    struct shortlist furthest;
    struct shortlist shortest;
    TRY(code_encoder_open(&encoder, model, err));
    TRY(shortlist_open(&furthest, calibration->query_count / STRAY_ONE_IN + 1, &calibration->arena,
                       err));
    TRY(shortlist_open(&shortest, furthest.wanted, &calibration->arena, err));
    int8_t *memory = arena_alloc(&calibration->arena, point_bytes(model));
    uint32_t *entry = ARENA_ARRAY(&calibration->arena, uint32_t, model_entry_words(model));
    if (!memory || !entry)
        return fail_memory(err);
    for (uint32_t i = 0; i < calibration->query_count; i++) {
        struct narrowed point = point_from_stored(model, vectors[i], calibration->values, memory);
        uint32_t leaf = 0;
        points_assign(model, model->leaves, &point, 1, &leaf);
        code_encoder_enter_leaf(&encoder, leaf);
        struct distances distances = code_encoder_encode(&encoder, vectors[i], entry);
        shortlist_offer(&furthest, distances.from_centroid, i);
        shortlist_offer(&shortest, -distances.from_origin, i);
    }
    model->header.usual_distance = last_score(&furthest);
    model->header.least_length = -last_score(&shortest) / 2;
    return VARVE_OK;
}

static float score_at_twice_the_distance(enum vector_metric metric, float score)
{
    if (metric == METRIC_DOT)
        return -INFINITY;
    return metric == METRIC_COSINE ? 1 - 4 * (1 - score) : 2 * score;
}

/* Where most vectors have near copies, the few without must not pass for usual: the probes are not
 * enough for them. */
static varve_status measure_scores(struct calibration *calibration, varve_error *err)
{
    struct shortlist lowest;
    TRY(shortlist_open(&lowest, calibration->query_count / 2 + 1, &calibration->arena, err));
    for (uint32_t i = 0; i < calibration->query_count; i++) {
        struct trial_query *query = &calibration->queries[i];
        shortlist_offer(&lowest,
                        -probe_comparable_score(&query->probe, last_score(&query->nearest)), i);
    }
    float median = -last_score(&lowest);
    lowest.wanted = calibration->query_count / UNUSUAL_ONE_IN + 1;
    float low = -last_score(&lowest);
    calibration->model->header.usual_score =
        fmaxf(low, score_at_twice_the_distance(calibration->model->type.metric, median));
    return VARVE_OK;
}

varve_status calibrate_model(struct model *model, const struct clustering *leaves,
                             const uint8_t *const *sample, uint32_t query_count, varve_error *err)
{
    const uint8_t *const *queries = sample + leaves->point_count;
    SCOPED(calibration) calibration = {
        .model = model, .leaves = leaves, .sample = sample, .query_count = query_count};
    calibration.queries = ARENA_ARRAY(&calibration.arena, struct trial_query, query_count);
    calibration.values = ARENA_ARRAY(&calibration.arena, float, model->width);
    if (!calibration.queries || !calibration.values)
        return fail_memory(err);
    for (uint32_t i = 0; i < query_count; i++)
        TRY(open_query(&calibration, queries[i], &calibration.queries[i], err));
    TRY(measure_distances(&calibration, queries, err));
    TRY(find_neighbours(&calibration, err));
    TRY(measure_scores(&calibration, err));
    for (uint32_t i = 0; i < query_count; i++)
        TRY(place_neighbours(&calibration, &calibration.queries[i], err));
    double coverage = 0;
    TRY(choose_probes(&calibration, &coverage, err));
    return choose_beam(&calibration, coverage - BEAM_LOSS, err);
}
