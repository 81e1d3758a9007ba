/* Decides how far the approximate search goes, and whether an exact one would be quicker. */
#include "libreader/near/leaves.h"
#include "libreader/near/rerank.h"

#include <math.h>

/* Unless it is told how many, it gathers this many candidates for each hit, and a few more. */
#define CANDIDATES_EACH 4
#define SPARE_CANDIDATES 24
/* Of the allowed entries that so many average leaves hold, the probed ones must hold this share. */
#define LEAST_YIELD 0.6
/* While the further half of the leaves brings more than this share of the hits, they are
 * doubled. */
#define LATE_SHARE 0.15
/* An unusual query gets at least so many probes for the root of the number of leaves. */
#define CAUTIOUS_PROBES 4

struct probing {
    struct near_search *search;
    const struct model *model;
    /* The vectors of the parts that have codes. The second takes all rows of a part to have equally
     * many. */
    double vectors;
    double allowed;
    uint32_t probes;
    struct probe probe;
    struct leaf_walk walk;
    struct reranker reranker;
    struct buffer runs;
};

static void probing_clear(struct probing *probing)
{
    buffer_clear(&probing->runs);
}

static bool is_tuned(const struct near_search *search)
{
    return search->query->options.probes > 0 || search->query->options.rerank > 0;
}

static void count_vectors(struct probing *probing)
{
    for (uint32_t i = 0; i < probing->search->part_count; i++) {
        const struct near_part *part = &probing->search->parts[i];
        double vectors = part->codes ? vectors_of(part->vectors)->count : 0;
        probing->vectors += vectors;
        probing->allowed += vectors * part->allowed_rows / part->vectors->rows;
    }
}

/* The rarer the allowed vectors, and the more hits are wanted, the further away the last hit
 * lies. */
static uint32_t choose_probes(const struct probing *probing)
{
    const struct near_search *search = probing->search;
    const struct model_header *header = &probing->model->header;
    uint32_t given = search->query->options.probes;
    double hits = (double)GREATER(search->best.wanted, CALIBRATED_HITS) / CALIBRATED_HITS;
    double each_row = GREATER(probing->vectors / (double)search->plan->view->physical_rows, 1);
    double depth =
        (given > 0 ? probing->vectors : hits * each_row * header->sample_count) / probing->allowed;
    double probes = (given > 0 ? given : header->probes) * sqrt(GREATER(depth, 1));
    return (uint32_t)lround(LESSER(probes, header->leaves));
}

static size_t choose_candidates(const struct probing *probing)
{
    size_t hits = probing->search->best.wanted;
    size_t given = probing->search->query->options.rerank;
    bool estimates_are_exact = probing->model->kind == CODE_BITS;
    return given > 0 || estimates_are_exact ? GREATER(given, hits)
                                            : CANDIDATES_EACH * hits + SPARE_CANDIDATES;
}

static double exact_cost(const struct probing *probing)
{
    bool skips = probing->search->plan->filters;
    return probing->allowed *
           (double)round_up(vector_bytes(&probing->model->type), skips ? CACHE_LINE_BYTES : 1);
}

/* A search that was tuned by hand is left as it is, unless it has a filter. */
static bool may_be_exact(const struct near_search *search)
{
    return !is_tuned(search) || search->plan->filters;
}

static double likely_cost(const struct probing *probing)
{
    const struct model *model = probing->model;
    double entries =
        probing->vectors * model->header.copies * probing->probes / model->header.leaves;
    /* Centroids are in the cache. */
    double routing = (double)run_bytes(model->leaves).size / 4;
    return routing + rerank_cost(model, entries, (double)choose_candidates(probing));
}

/* Deletes or a filter may have emptied just the leaves around the query, so leaves count for what
 * they hold. */
static double yield_of(const struct probing *probing, uint32_t leaves)
{
    const struct model_header *header = &probing->model->header;
    bool is_as_asked = is_tuned(probing->search) && probing->allowed == probing->vectors;
    double share = is_as_asked ? 0 : LEAST_YIELD * probing->allowed * leaves / header->leaves;
    return header->copies * GREATER(share, (double)probing->search->best.wanted);
}

/* Searches the leaves that make up so many with those already searched. */
static varve_status search_up_to(struct probing *probing, uint32_t leaves, varve_error *err)
{
    buffer_reset(&probing->runs);
    TRY(leaf_walk_take(&probing->walk, leaves, yield_of(probing, leaves), &probing->runs, err));
    return rerank_runs(&probing->reranker, &probing->runs, err);
}

/* Whether its hits are further away than those of the vectors that the model was calibrated on. It
 * may be a question among passages, or its neighbourhood may be deleted or filtered out; or those
 * vectors were near only to their own copies. */
static bool is_unusual(struct probing *probing)
{
    struct shortlist *best = &probing->search->best;
    shortlist_sort(best);
    if (best->count < best->wanted)
        return true;
    float score = shortlist_score(best, LESSER(best->count, CALIBRATED_HITS) - 1);
    return probe_comparable_score(&probing->probe, score) < probing->model->header.usual_score;
}

static varve_status double_until_settled(struct probing *probing, double tolerated,
                                         varve_error *err)
{
    for (bool is_settled = false; !is_settled && !leaf_walk_has_ended(&probing->walk);) {
        TRY(search_up_to(probing, 2 * probing->walk.taken_count, err));
        is_settled =
            (double)probing->reranker.newcomers <= tolerated || probing->reranker.has_given_up;
    }
    return VARVE_OK;
}

static varve_status search_until_settled(struct probing *probing, varve_error *err)
{
    TRY(search_up_to(probing, (probing->probes + 1) / 2, err));
    TRY(double_until_settled(probing, LATE_SHARE * (double)probing->search->best.wanted, err));
    if (probing->reranker.has_given_up || !is_unusual(probing))
        return VARVE_OK;
    uint32_t cautious = (uint32_t)(CAUTIOUS_PROBES * sqrt(probing->model->header.leaves));
    TRY(search_up_to(probing, cautious / 2, err));
    return double_until_settled(probing, 0, err);
}

static varve_status start_probing(struct probing *probing, varve_error *err)
{
    struct near_search *search = probing->search;
    const varve_near *options = &search->query->options;
    bool ranks_by_nearest = options->combine == VARVE_COMBINE_MAX || !search->query->field->multi;
    probing->reranker = (struct reranker){
        .search = search,
        .probe = &probing->probe,
        .wanted = choose_candidates(probing),
        .adapts = options->rerank == 0 && ranks_by_nearest,
        .budget = may_be_exact(search) ? exact_cost(probing) : INFINITY,
    };
    TRY(probe_open(&probing->probe, probing->model, search->query->vector, search->arena, err));
    TRY(probe_make_table(&probing->probe, search->arena, err));
    uint32_t spare = is_tuned(search) ? 0 : probing->probes / 2 + 1;
    return leaf_walk_start(&probing->walk, search, &probing->probe, probing->probes + spare, err);
}

varve_status probe_parts(struct near_search *search, bool *is_done, varve_error *err)
{
    SCOPED(probing) probing = {
        .search = search,
        .model = models_find(search->plan->view->models, search->query->field->number)};
    count_vectors(&probing);
    if (probing.allowed <= (double)search->best.wanted)
        return VARVE_OK;
    probing.probes = choose_probes(&probing);
    if (may_be_exact(search) && exact_cost(&probing) <= likely_cost(&probing))
        return VARVE_OK;
    TRY(start_probing(&probing, err));
    TRY(is_tuned(search) ? search_up_to(&probing, probing.probes, err)
                         : search_until_settled(&probing, err));
    /* Otherwise the exact scan starts afresh, though with the floor that has been reached. */
    *is_done = search->best.count >= search->best.wanted && !probing.reranker.has_given_up;
    if (!*is_done)
        search->best.count = 0;
    return VARVE_OK;
}
