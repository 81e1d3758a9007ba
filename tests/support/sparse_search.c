/* Compares searches of a sparse set with dot products that are worked out row by row. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "tests/support/sparse_set.h"

#define MISS (-1.0)

/* The conformance suite holds rounding to its exact limits; these are the widest of all. */
static void take_weight(const struct sparse_set *set, struct sparse_row *row, uint32_t ordinal,
                        uint32_t term, float found)
{
    float *weight = &row->weights[ordinal][term];
    bool may_differ = set->field.vector.encoding != ENCODING_F32 && row->unrounded >> term & 1;
    float leeway = may_differ ? set->scale * SPARSE_GREATEST_WEIGHT / 15 : 0;
    REQUIRE(row->exists && *weight > 0 && found > 0 && fabsf(found - *weight) <= leeway,
            "term %u of key %td weighs %g, not %g", term, row - set->rows, found, *weight);
    *weight = found;
}

/* How a weight is rounded depends on its neighbours, so the set learns that once, from a query of
 * the term alone. From then on it must never change. */
static void learn_rounding(struct sparse_set *set, varve_snapshot *snapshot, uint32_t term)
{
    bool is_needed = false;
    for (const struct sparse_row *row = set->rows; row < set->rows + set->keys; row++)
        is_needed |= row->exists && row->unrounded >> term & 1;
    if (!is_needed)
        return;
    varve_near near = {.size = sizeof near,
                       .field = "terms",
                       .values = &(float){1},
                       .value_count = 1,
                       .dimensions = &(uint32_t){sparse_dimension_of(term)},
                       .exact = true};
    varve_results *results =
        search_for_keys(snapshot, (varve_request){.near = (const varve_near *[]){&near, NULL},
                                                  .limit = set->keys,
                                                  .soft_deleted = true});
    for (size_t hit = 0; hit < varve_results_count(results); hit++) {
        struct sparse_row *row = &set->rows[hit_number(results, hit)];
        if (!set->field.multi)
            take_weight(set, row, 0, term, varve_results_hit(results, hit)->score);
        const varve_chunk *chunk = NULL;
        for (size_t i = 0; (chunk = varve_results_chunk(results, hit, i)); i++)
            take_weight(set, row, chunk->ordinal, term, chunk->score);
    }
    varve_results_free(results);
    for (struct sparse_row *row = set->rows; row < set->rows + set->keys; row++)
        row->unrounded &= ~(UINT64_C(1) << term);
}

/* One request, and what it should give. */
struct trial {
    struct sparse_set *set;
    struct sparse_query query;
    varve_request request;
    char filter[48];
    uint32_t shades_below;
    /* SPARSE_WORDS stands for any. */
    uint32_t word;
    /* By key. */
    double *scores;
    size_t match_count;
    uint64_t topic_counts[SPARSE_TOPICS];
};

static void trial_clear(struct trial *trial)
{
    free(trial->scores);
}

static double score_vector(const struct sparse_query *query, const float *weights)
{
    double score = MISS;
    for (size_t i = 0; i < query->near.value_count; i++)
        if (query->weights[i] > 0 && weights[query->terms[i]] > 0)
            score = GREATER(score, 0) + (double)query->weights[i] * weights[query->terms[i]];
    return score;
}

static double score_row(const struct trial *trial, const struct sparse_row *row)
{
    if (!row->exists || (row->is_soft_deleted && !trial->request.soft_deleted) ||
        row->shade >= trial->shades_below ||
        (trial->word < SPARSE_WORDS && row->word != trial->word))
        return MISS;
    double best = MISS;
    double sum = 0;
    for (uint32_t i = 0; i < row->count; i++) {
        double score = score_vector(&trial->query, row->weights[i]);
        best = GREATER(best, score);
        sum += GREATER(score, 0);
    }
    varve_combine combine = trial->query.near.combine;
    if (best < 0 || combine == VARVE_COMBINE_MAX)
        return best;
    return combine == VARVE_COMBINE_SUM ? sum : sum / row->count;
}

/* The narrow filters make a search mark its blocks, or look each row up. */
static void choose_filter(struct trial *trial)
{
    static const uint32_t shades[] = {SPARSE_SHADES, SPARSE_SHADES, SPARSE_SHADES, 500, 40, 3};
    struct sparse_set *set = trial->set;
    trial->shades_below = shades[sparse_set_below(set, COUNT_OF(shades))];
    uint32_t word = sparse_set_below(set, 4 * SPARSE_WORDS);
    trial->word = LESSER(word, SPARSE_WORDS);
    if (trial->word < SPARSE_WORDS)
        snprintf(trial->filter, sizeof trial->filter, "+shade:<%u +title:w%u", trial->shades_below,
                 trial->word);
    else if (trial->shades_below < SPARSE_SHADES)
        snprintf(trial->filter, sizeof trial->filter, "shade:<%u", trial->shades_below);
    trial->request.filter = trial->filter[0] ? trial->filter : NULL;
}

static void trial_make(struct trial *trial, varve_snapshot *snapshot)
{
    static const uint32_t limits[] = {1, 3, 10, 10, 40, 400};
    struct sparse_set *set = trial->set;
    sparse_query_make(&trial->query, set, sparse_set_below(set, 4) == 0);
    trial->query.near.combine = sparse_set_below(set, VARVE_COMBINE_AVG + 1);
    trial->request.limit = limits[sparse_set_below(set, COUNT_OF(limits))];
    trial->request.soft_deleted = sparse_set_below(set, 5) == 0;
    choose_filter(trial);
    for (size_t i = 0; i < trial->query.near.value_count; i++)
        learn_rounding(set, snapshot, trial->query.terms[i]);
    trial->scores = calloc(set->keys, sizeof *trial->scores);
    REQUIRE(trial->scores, "out of memory");
    for (uint32_t key = 0; key < set->keys; key++) {
        trial->scores[key] = score_row(trial, &set->rows[key]);
        trial->match_count += trial->scores[key] >= 0;
        trial->topic_counts[set->rows[key].topic] += trial->scores[key] >= 0;
    }
}

static varve_results *run(const struct trial *trial, varve_snapshot *snapshot)
{
    const varve_near *nears[] = {&trial->query.near, NULL};
    varve_request request = trial->request;
    request.near = nears;
    return search_for_keys(snapshot, request);
}

static double leeway_for(double score)
{
    return 1e-5 * score + SPARSE_TERMS * (double)FLT_TRUE_MIN;
}

static bool is_near(double found, double expected)
{
    return expected >= 0 && fabs(found - expected) <= leeway_for(expected);
}

static void check_chunks(const struct trial *trial, const varve_results *results, size_t hit)
{
    const struct sparse_row *row = &trial->set->rows[hit_number(results, hit)];
    unsigned unnamed = 0;
    for (uint32_t i = 0; trial->set->field.multi && i < row->count; i++)
        unnamed |= (score_vector(&trial->query, row->weights[i]) >= 0) << i;
    const varve_chunk *chunk = NULL;
    for (size_t i = 0; (chunk = varve_results_chunk(results, hit, i)); i++) {
        REQUIRE(
            unnamed >> chunk->ordinal & 1 && (i == 0 || chunk[-1].score >= chunk->score) &&
                is_near(chunk->score, score_vector(&trial->query, row->weights[chunk->ordinal])),
            "chunk %zu of hit %zu is wrong", i, hit);
        unnamed ^= 1U << chunk->ordinal;
    }
    REQUIRE(unnamed == 0, "hit %zu lacks a chunk", hit);
}

/* It is full and in order, and has each hit once, with its exact score. */
static void check_page(const struct trial *trial, const varve_results *results, bool is_best)
{
    size_t count = varve_results_count(results);
    REQUIRE(count == LESSER(trial->request.limit, trial->match_count), "%zu hits of %zu matches",
            count, trial->match_count);
    AUTO_FREE bool *is_hit = calloc(trial->set->keys, sizeof *is_hit);
    double worst = INFINITY;
    for (size_t hit = 0; hit < count; hit++) {
        uint32_t key = hit_number(results, hit);
        float score = varve_results_hit(results, hit)->score;
        REQUIRE(!is_hit[key] && score <= worst && is_near(score, trial->scores[key]),
                "hit %zu, key %u, scores %g; it should %g", hit, key, score, trial->scores[key]);
        is_hit[key] = true;
        worst = score;
        check_chunks(trial, results, hit);
    }
    for (uint32_t key = 0; is_best && key < trial->set->keys; key++)
        REQUIRE(is_hit[key] || trial->scores[key] <= worst + leeway_for(worst),
                "key %u, at %g, is not among hits down to %g", key, trial->scores[key], worst);
}

static void check_summaries(struct trial *trial, const varve_results *results)
{
    REQUIRE(varve_results_total(results) == trial->match_count, "a total of %" PRIu64 ", not %zu",
            varve_results_total(results), trial->match_count);
    uint64_t counts[SPARSE_TOPICS] = {0};
    const varve_facet_value *value = NULL;
    for (size_t i = 0; (value = varve_results_facet(results, 0, i)); i++)
        counts[strtoul(value->value, NULL, 10)] = value->count;
    REQUIRE(memcmp(counts, trial->topic_counts, sizeof counts) == 0, "the facet is wrong");
}

/* `some` is a page of `all`, from its hit `offset` on. */
static void expect_same_hits(const varve_results *some, const varve_results *all, size_t offset)
{
    size_t count = varve_results_count(all) - LESSER(offset, varve_results_count(all));
    REQUIRE(varve_results_count(some) == count, "the pruned page has %zu hits, not %zu",
            varve_results_count(some), count);
    for (size_t i = 0; i < count; i++) {
        const varve_hit *hit = varve_results_hit(some, i);
        const varve_hit *wanted = varve_results_hit(all, offset + i);
        REQUIRE(strcmp(hit->key, wanted->key) == 0 && hit->score == wanted->score,
                "pruned hit %zu is %s, at %a; not %s, at %a", offset + i, hit->key, hit->score,
                wanted->key, wanted->score);
    }
}

static void check_search(struct sparse_set *set, varve_snapshot *snapshot)
{
    SCOPED(trial) trial = {.set = set};
    trial_make(&trial, snapshot);
    if (set->field.vector.method == METHOD_BMP) {
        trial.query.near.probes = 1 + sparse_set_below(set, 3);
        varve_results *capped = run(&trial, snapshot);
        check_page(&trial, capped, false);
        varve_results_free(capped);
        trial.query.near.probes = 0;
    }
    trial.query.near.exact = true;
    varve_results *all = run(&trial, snapshot);
    check_page(&trial, all, true);

    trial.query.near.exact = false;
    trial.request.offset = trial.request.limit == 40 ? 30 : 0;
    trial.request.limit -= trial.request.offset;
    trial.request.count = true;
    trial.request.facets = (const char *const[]){"topic", NULL};
    trial.request.facet_limit = SPARSE_TOPICS;
    varve_results *pruned = run(&trial, snapshot);
    expect_same_hits(pruned, all, trial.request.offset);
    check_summaries(&trial, pruned);
    varve_results_free(pruned);
    varve_results_free(all);
}

void sparse_set_check_searches(struct sparse_set *set, uint32_t count)
{
    varve_snapshot *snapshot = take_snapshot(&set->fixture);
    for (uint32_t i = 0; i < count; i++)
        check_search(set, snapshot);
    varve_snapshot_release(snapshot);
}
