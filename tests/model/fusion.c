/* A fused request gives what its formula makes of its branches, each asked alone. */
#include <math.h>
#include <stdio.h>

#include "tests/support/sparse_set.h"

#define KEYS 500
#define TRIALS PLAIN_OR_SANITIZED(150, 50)
#define MOST_NEARS 3
#define RANK_OFFSET 60
#define DEFAULT_CANDIDATES 100

static struct sparse_set set;

static uint32_t below(uint32_t limit)
{
    return sparse_set_below(&set, limit);
}

struct plain_branch {
    /* NULL for the text. */
    const varve_near *near;
    uint32_t near_number;
    double weight;
    /* All of its matches; the first `candidates` of them count. */
    varve_results *results;
    uint32_t candidates;
    /* By key; 0 unless it is a candidate. */
    uint32_t ranks[KEYS];
};

struct trial {
    varve_request request;
    char text[24];
    float point[2];
    struct sparse_query queries[MOST_NEARS];
    const varve_near *nears[MOST_NEARS + 1];
    struct plain_branch branches[1 + MOST_NEARS];
    uint32_t branch_count;
    bool matches[KEYS];
    bool is_candidate[KEYS];
    double scores[KEYS];
};

static void trial_clear(struct trial *trial)
{
    for (uint32_t i = 0; i < trial->branch_count; i++)
        varve_results_free(trial->branches[i].results);
}

static double choose_weight(bool *has_weight, float *weight)
{
    *has_weight = below(2) == 0;
    *weight = (float)below(9) / 4;
    return *has_weight ? *weight : 1;
}

/* The dense scores are negative. */
static void add_near(struct trial *trial, uint32_t number)
{
    varve_near *near = &trial->queries[number].near;
    sparse_query_make(&trial->queries[number], &set, below(2) == 0);
    near->combine = below(VARVE_COMBINE_AVG + 1);
    if (below(3) == 0)
        *near = (varve_near){
            .size = sizeof *near, .field = "point", .values = trial->point, .value_count = 2};
    trial->nears[number] = near;
    trial->branches[trial->branch_count++] =
        (struct plain_branch){.near = near,
                              .near_number = number,
                              .weight = choose_weight(&near->has_weight, &near->weight)};
}

static void trial_make(struct trial *trial)
{
    static const char *const filters[] = {NULL, NULL, "shade:<500", "shade:<20", "title:w2"};
    static const uint32_t candidates[] = {0, 0, 1, 7, 30, KEYS};
    varve_request *request = &trial->request;
    request->near = trial->nears;
    request->fusion = below(VARVE_FUSION_WEIGHTED + 1);
    request->filter = filters[below(COUNT_OF(filters))];
    request->candidates = candidates[below(COUNT_OF(candidates))];
    request->soft_deleted = below(5) == 0;
    trial->point[1] = (float)below(SPARSE_SHADES);
    uint32_t word = below(SPARSE_WORDS + 1);
    snprintf(trial->text, sizeof trial->text, "w%u t%u", word, below(2 * SPARSE_TOPICS));
    bool has_text = below(4) != 0;
    request->text = has_text ? trial->text : " ";
    if (has_text)
        trial->branches[trial->branch_count++].weight =
            choose_weight(&request->has_text_weight, &request->text_weight);
    for (uint32_t i = 0, count = 2 - has_text + below(2); i < count; i++)
        add_near(trial, i);
}

static double score_at(const struct plain_branch *branch, uint32_t rank)
{
    return varve_results_hit(branch->results, rank - 1)->score;
}

static double worth_of(const struct plain_branch *branch, varve_fusion fusion, uint32_t rank)
{
    if (fusion == VARVE_FUSION_RRF)
        return 1.0 / (RANK_OFFSET + rank);
    double max = score_at(branch, 1);
    double min = score_at(branch, branch->candidates);
    return max == min ? 1 : (score_at(branch, rank) - min) / (max - min);
}

static void ask_alone(struct trial *trial, struct plain_branch *branch, varve_snapshot *snapshot)
{
    const varve_request *fused = &trial->request;
    const varve_near *nears[] = {branch->near, NULL};
    branch->results =
        search_for_keys(snapshot, (varve_request){.text = branch->near ? NULL : fused->text,
                                                  .near = nears,
                                                  .filter = fused->filter,
                                                  .soft_deleted = fused->soft_deleted,
                                                  .limit = KEYS});
    size_t count = varve_results_count(branch->results);
    branch->candidates =
        LESSER(count, fused->candidates > 0 ? fused->candidates : DEFAULT_CANDIDATES);
    for (uint32_t rank = 1; rank <= count; rank++) {
        uint32_t key = hit_number(branch->results, rank - 1);
        const struct sparse_row *row = &set.rows[key];
        REQUIRE(row->exists && (fused->soft_deleted || !row->is_soft_deleted), "%u is dead", key);
        trial->matches[key] = true;
        if (rank > branch->candidates)
            continue;
        branch->ranks[key] = rank;
        trial->is_candidate[key] = true;
        trial->scores[key] += branch->weight * worth_of(branch, fused->fusion, rank);
    }
}

static bool is_near(double found, double expected)
{
    return fabs(found - expected) <= 1e-6 * expected;
}

/* `worths` has the fused score of each chunk of the body so far, or -1. */
static void check_branch(const struct plain_branch *branch, const varve_results *results,
                         size_t hit, size_t place, double *worths)
{
    uint32_t rank = branch->ranks[hit_number(results, hit)];
    const varve_branch *found = varve_results_branch(results, hit, place);
    REQUIRE(found && found->rank == rank && found->score == score_at(branch, rank),
            "branch %zu of hit %zu lacks its rank or score", place, hit);
    REQUIRE(branch->near ? found->field && strcmp(found->field, branch->near->field) == 0 &&
                               found->near == branch->near_number
                         : !found->field,
            "branch %zu of hit %zu is another", place, hit);
    size_t count = 0;
    for (const varve_chunk *own; (own = varve_results_chunk(branch->results, rank - 1, count));) {
        const varve_chunk *chunk = varve_results_branch_chunk(results, hit, place, count++);
        REQUIRE(chunk && strcmp(chunk->field, own->field) == 0 && chunk->ordinal == own->ordinal &&
                    chunk->score == own->score,
                "branch %zu of hit %zu has other chunks than it has alone", place, hit);
        worths[own->ordinal] =
            GREATER(worths[own->ordinal], 0) + branch->weight / (double)(RANK_OFFSET + count);
    }
    REQUIRE(!varve_results_branch_chunk(results, hit, place, count), "a chunk too many");
}

static void check_explanation(const struct trial *trial, const varve_results *results, size_t hit)
{
    double worths[SPARSE_MOST_VECTORS] = {-1, -1, -1};
    size_t place = 0;
    for (uint32_t i = 0; i < trial->branch_count; i++)
        if (trial->branches[i].ranks[hit_number(results, hit)] > 0)
            check_branch(&trial->branches[i], results, hit, place++, worths);
    REQUIRE(!varve_results_branch(results, hit, place), "hit %zu has a branch too many", hit);
    const varve_chunk *chunk = NULL;
    for (size_t i = 0; (chunk = varve_results_chunk(results, hit, i)); i++) {
        REQUIRE(strcmp(chunk->field, "body") == 0 &&
                    is_near(chunk->score, worths[chunk->ordinal]) &&
                    (i == 0 || chunk[-1].score >= chunk->score),
                "chunk %zu of hit %zu is wrong", i, hit);
        worths[chunk->ordinal] = -1;
    }
    for (uint32_t ordinal = 0; ordinal < SPARSE_MOST_VECTORS; ordinal++)
        REQUIRE(worths[ordinal] < 0, "hit %zu lacks chunk %u", hit, ordinal);
}

static int compare_falling(const void *a, const void *b)
{
    return ORDER(*(const double *)b, *(const double *)a);
}

static void check_hits(const struct trial *trial, const varve_results *results)
{
    SCOPED(buffer) ranked = {0};
    for (uint32_t key = 0; key < KEYS; key++)
        if (trial->is_candidate[key])
            BUFFER_PUSH(&ranked, trial->scores[key]);
    buffer_sort(&ranked, sizeof(double), compare_falling);
    size_t candidates = BUFFER_COUNT(&ranked, double);
    size_t offset = LESSER(trial->request.offset, candidates);
    ck_assert_uint_eq(varve_results_count(results),
                      LESSER(trial->request.limit, candidates - offset));
    bool is_hit[KEYS] = {0};
    for (size_t hit = 0; hit < varve_results_count(results); hit++) {
        uint32_t key = hit_number(results, hit);
        float score = varve_results_hit(results, hit)->score;
        REQUIRE(trial->is_candidate[key] && !is_hit[key] && is_near(score, trial->scores[key]) &&
                    is_near(score, BUFFER_ITEMS(&ranked, double)[offset + hit]),
                "hit %zu, key %u, scores %g; it should %g", hit, key, score, trial->scores[key]);
        is_hit[key] = true;
        check_explanation(trial, results, hit);
    }
}

static void check_summaries(const struct trial *trial, const varve_results *results)
{
    uint64_t total = 0;
    uint64_t shades = 0;
    uint64_t counts[SPARSE_TOPICS] = {0};
    for (uint32_t key = 0; key < KEYS; key++) {
        total += trial->matches[key];
        shades += trial->matches[key] ? set.rows[key].shade : 0;
        counts[set.rows[key].topic] += trial->matches[key];
    }
    ck_assert_uint_eq(varve_results_total(results), total);
    ck_assert_uint_eq(strtoull(varve_results_stats(results, 0)->sum, NULL, 10), shades);
    const varve_facet_value *value = NULL;
    for (size_t i = 0; (value = varve_results_facet(results, 0, i)); i++) {
        REQUIRE(value->count == counts[strtoul(value->value, NULL, 10)], "the facet is wrong");
        total -= value->count;
    }
    ck_assert_uint_eq(total, 0);
}

static void check_fusions(void)
{
    varve_snapshot *snapshot = take_snapshot(&set.fixture);
    for (int round = 0; round < TRIALS; round++) {
        SCOPED(trial) trial = {.request = {.count = true,
                                           .facets = (const char *const[]){"topic", NULL},
                                           .facet_limit = SPARSE_TOPICS,
                                           .stats = (const char *const[]){"shade", NULL}}};
        trial.request.limit = below(4) == 0 ? KEYS : 10;
        trial.request.offset = below(4) == 0 ? 5 : 0;
        trial_make(&trial);
        for (uint32_t i = 0; i < trial.branch_count; i++)
            ask_alone(&trial, &trial.branches[i], snapshot);
        varve_results *results = search_for_keys(snapshot, trial.request);
        check_hits(&trial, results);
        check_summaries(&trial, results);
        varve_results_free(results);
    }
    varve_snapshot_release(snapshot);
}

START_TEST(fusion_follows_its_formulas)
{
    sparse_set_create(&set,
                      _i == 0 ? "\"chunks_of\":\"body\""
                              : "\"chunks_of\":\"body\",\"method\":\"bmp\",\"reorder\":true",
                      KEYS, seed_for(_i));
    set.has_gaps = true;
    sparse_set_commit_upserts(&set, 0, KEYS);
    if (_i == 1) {
        MUST(try_reorder(&set.fixture, "title", NEVER));
        MUST(try_reorder(&set.fixture, NULL, NEVER));
    }
    sparse_set_commit_changes(&set, KEYS / 2);
    check_fusions();
    sparse_set_clear(&set);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, fusion_follows_its_formulas, 0, 2);
}

int main(void)
{
    return run_tests("fusion", add_tests);
}
