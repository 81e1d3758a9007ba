/* The approximate search: scan the codes of the nearest leaves for candidates, then score the best
 * of those exactly. Masks and filters act on each entry before it can become a candidate. */
#include "io/format/model/probe.h"
#include "libreader/near/parts.h"

#include <math.h>

/* The model's own number of probes is for so many hits. */
#define CALIBRATED_HITS 10
/* Left to itself, it gathers this many candidates for each hit, and a few more. If even the last of
 * them might be a hit, it gathers more. */
#define CANDIDATES_EACH 3
#define SPARE_CANDIDATES 18
#define CANDIDATE_GROWTH 4
/* A candidate might be a hit if it would be with its estimate raised by so many typical errors. */
#define DOUBT 1.5
#define RERANKED_AT_ONCE 8
/* Of the allowed vectors that so many average leaves hold, the probed ones must hold this share. */
#define LEAST_YIELD 0.7

struct probed_run {
    struct run run;
    const struct near_part *part;
    float base;
};

struct probing {
    struct near_search *search;
    const struct model *model;
    struct probe probe;
    /* Of the parts that have codes. The second takes all rows of a part to have equally many. */
    double entries;
    double allowed;
    uint32_t probes;
    /* A bit for each leaf that has been taken, the runs of those, and about how many of their
     * entries are allowed. */
    uint64_t *taken;
    uint32_t taken_count;
    struct buffer runs;
    double yield;
    struct shortlist candidates;
    /* The squares of the errors of the estimates that have been reranked. */
    double squared_error;
    size_t reranked;
    /* Where a row may have several entries: a hash table of the labels, plus one, that have been
     * reranked. */
    uint32_t *seen;
    size_t seen_mask;
};

static void probing_clear(struct probing *probing)
{
    buffer_clear(&probing->runs);
}

static void count_entries(struct probing *probing)
{
    for (uint32_t i = 0; i < probing->search->part_count; i++) {
        const struct near_part *part = &probing->search->parts[i];
        double entries = part->codes ? codes_of(part->codes)->footer.entries : 0;
        probing->entries += entries;
        probing->allowed += entries * part->allowed_rows / part->vectors->rows;
    }
}

/* The rarer the allowed vectors, and the more hits are wanted, the further away the last hit lies.
 */
static uint32_t choose_probes(const struct probing *probing)
{
    const struct near_search *search = probing->search;
    const struct model_header *header = &probing->model->header;
    uint32_t given = search->query->options.probes;
    double hits = (double)GREATER(search->best.wanted, CALIBRATED_HITS) / CALIBRATED_HITS;
    double rows_each = search->query->field->multi
                           ? probing->entries / (double)search->plan->view->physical_rows
                           : 1;
    double depth =
        (given > 0 ? probing->entries : hits * GREATER(rows_each, 1) * header->sample_count) /
        probing->allowed;
    double probes = (given > 0 ? given : header->probes) * sqrt(GREATER(depth, 1));
    return (uint32_t)LESSER(probes + 0.5, header->leaves);
}

static size_t choose_candidates(const struct probing *probing)
{
    size_t hits = probing->search->best.wanted;
    size_t given = probing->search->query->options.rerank;
    bool estimates_are_exact = probing->model->kind == CODE_BITS;
    return given > 0 || estimates_are_exact ? GREATER(given, hits)
                                            : CANDIDATES_EACH * hits + SPARE_CANDIDATES;
}

/* Both ways are bound by the bytes that they fetch. A search that was tuned by hand is left as it
 * is, unless it has a filter. */
static bool exact_is_cheaper(const struct probing *probing)
{
    const struct near_search *search = probing->search;
    const struct model *model = probing->model;
    if (!search->plan->filters &&
        (search->query->options.probes > 0 || search->query->options.rerank > 0))
        return false;
    double one_vector =
        (double)round_up(vector_bytes(&model->type), search->plan->filters ? CACHE_LINE_BYTES : 1);
    double codes = probing->entries * probing->probes / model->header.leaves *
                   model_entry_words(model) * sizeof(uint32_t);
    /* Centroids are in the cache, and candidates lie far apart. */
    double routing = (double)run_bytes(model->leaves).size / 4;
    double reranking = 2 * one_vector * (double)choose_candidates(probing);
    return probing->allowed * one_vector <= routing + codes + reranking;
}

/* Going by its first block. */
static double count_allowed(const struct near_part *part, struct run run)
{
    if (!part->allowed)
        return run.count;
    uint32_t sampled = LESSER(run.count, BLOCK_ENTRIES);
    uint32_t count = 0;
    for (uint32_t i = 0; i < sampled; i++)
        count += bitmap_get(part->allowed, LESSER(u32_at(run.data, i), part->vectors->rows - 1));
    return (double)count * run.count / sampled;
}

static varve_status take_leaf(struct probing *probing, uint32_t leaf, float score, varve_error *err)
{
    bitmap_set(probing->taken, leaf);
    probing->taken_count++;
    for (uint32_t i = 0; i < probing->search->part_count; i++) {
        /* A binary code is the whole vector, and owes nothing to its leaf. */
        struct probed_run probed = {
            .part = &probing->search->parts[i],
            .base = probing->model->kind == CODE_BITS ? 0 : probing->probe.base + score};
        if (probed.part->codes && !codes_find_run(codes_of(probed.part->codes), leaf, &probed.run))
            return fail_section(err, probed.part->codes);
        if (probed.run.count == 0)
            continue;
        probing->yield += count_allowed(probed.part, probed.run);
        BUFFER_PUSH(&probing->runs, probed);
    }
    return VARVE_OK;
}

static bool has_enough(const struct probing *probing, double least_yield)
{
    return probing->taken_count >= probing->probes && probing->yield >= least_yield;
}

/* Deletes or a filter may have emptied just the leaves around the query, so it goes on to further
 * ones until they hold their share. */
static varve_status choose_runs(struct probing *probing, varve_error *err)
{
    struct arena *arena = probing->search->arena;
    uint32_t leaf_count = probing->model->header.leaves;
    double share = probing->allowed < probing->entries
                       ? LEAST_YIELD * probing->allowed * probing->probes / leaf_count
                       : 0;
    double least_yield = GREATER(share, (double)probing->search->best.wanted);
    probing->taken = arena_zeroed(arena, bitmap_words(leaf_count) * sizeof(uint64_t));
    if (!probing->taken)
        return fail_memory(err);
    for (uint32_t wanted = probing->probes;; wanted = LESSER(4 * wanted, leaf_count)) {
        struct shortlist leaves;
        TRY(probe_route(&probing->probe, wanted, arena, &leaves, err));
        for (size_t i = 0; i < leaves.count && !has_enough(probing, least_yield); i++)
            if (!bitmap_get(probing->taken, shortlist_label(&leaves, i)))
                TRY(take_leaf(probing, shortlist_label(&leaves, i), shortlist_score(&leaves, i),
                              err));
        if (has_enough(probing, least_yield) || wanted == leaf_count)
            return buffer_check(&probing->runs, err);
    }
}

static varve_status scan_run(struct probing *probing, const struct probed_run *probed,
                             const uint8_t *next_run, varve_error *err)
{
    const struct near_part *part = probed->part;
    struct shortlist *candidates = &probing->candidates;
    for (uint32_t start = 0; start < probed->run.count; start += SCAN_ENTRIES) {
        uint32_t rows[SCAN_ENTRIES];
        float estimates[SCAN_ENTRIES];
        struct run run = run_part(probed->run, start, SCAN_ENTRIES);
        bool is_last = start + run.count == probed->run.count;
        struct run_scan scan = {run.data, run.count, probed->base, candidates->floor,
                                is_last ? next_run : run.data + run_bytes(run).size};
        uint32_t count = vector_kernels->scan(&probing->probe.table, &scan, rows, estimates);
        for (uint32_t i = 0; i < count; i++) {
            if (rows[i] >= part->vectors->rows)
                return fail_section(err, part->codes);
            if (!part->allowed || bitmap_get(part->allowed, rows[i]))
                shortlist_offer(candidates, estimates[i], part->first_label + rows[i]);
        }
        TRY(deadline_check(&probing->search->plan->deadline, err));
    }
    return VARVE_OK;
}

static varve_status gather_candidates(struct probing *probing, size_t wanted, varve_error *err)
{
    TRY(shortlist_open(&probing->candidates, wanted, probing->search->arena, err));
    const struct probed_run *runs = BUFFER_ITEMS(&probing->runs, struct probed_run);
    size_t count = BUFFER_COUNT(&probing->runs, struct probed_run);
    for (size_t i = 0; i < count; i++)
        TRY(scan_run(probing, &runs[i], i + 1 < count ? runs[i + 1].run.data : NULL, err));
    shortlist_sort(&probing->candidates);
    return VARVE_OK;
}

static varve_status open_seen(struct probing *probing, varve_error *err)
{
    if (!probing->search->query->field->multi)
        return VARVE_OK;
    probing->seen_mask = ((size_t)2 << bit_width(probing->candidates.count)) - 1;
    probing->seen =
        arena_zeroed(probing->search->arena, (probing->seen_mask + 1) * sizeof(uint32_t));
    return probing->seen ? VARVE_OK : fail_memory(err);
}

static bool is_first_sight(struct probing *probing, uint32_t label)
{
    for (size_t at = label * UINT64_C(0x9E3779B97F4A7C15) >> 32; probing->seen; at++) {
        uint32_t *slot = &probing->seen[at & probing->seen_mask];
        if (*slot == label + 1)
            return false;
        if (*slot == 0) {
            *slot = label + 1;
            break;
        }
    }
    return true;
}

static void fetch_candidate(const struct probing *probing, size_t place)
{
    uint32_t label = shortlist_label(&probing->candidates, place);
    const struct near_part *part = near_part_of(probing->search, label);
    const struct vectors *vectors = vectors_of(part->vectors);
    const uint8_t *vector = vectors_at(vectors, vectors_start(vectors, label - part->first_label));
    for (size_t offset = 0; offset < vectors->vector_bytes; offset += CACHE_LINE_BYTES)
        prefetch_past(vector, offset);
}

static varve_status rerank_one(struct probing *probing, size_t place, varve_error *err)
{
    uint32_t label = shortlist_label(&probing->candidates, place);
    if (!is_first_sight(probing, label))
        return VARVE_OK;
    const struct near_part *part = near_part_of(probing->search, label);
    uint32_t row = label - part->first_label;
    float nearest = 0;
    TRY(score_rows(probing->search, part, &row, 1, &nearest, err));
    double error = (double)estimate_of_score(probing->model->type.metric, nearest) -
                   shortlist_score(&probing->candidates, place);
    probing->squared_error += error * error;
    probing->reranked++;
    return VARVE_OK;
}

/* Whether a candidate with this estimate is too far behind to be worth its exact score. */
static bool is_hopeless(struct probing *probing, float estimate)
{
    struct near_search *search = probing->search;
    if (search->best.count < search->best.wanted)
        return false;
    shortlist_cut(&search->best);
    float last_hit = estimate_of_score(probing->model->type.metric,
                                       shortlist_score(&search->best, search->best.wanted - 1));
    return estimate + DOUBT * sqrt(probing->squared_error / (double)probing->reranked) <= last_hit;
}

/* Goes on from `*place`. `*is_settled` is false if candidates beyond these could change the hits.
 */
static varve_status rerank(struct probing *probing, size_t *place, bool *is_settled,
                           varve_error *err)
{
    const struct near_search *search = probing->search;
    const struct shortlist *candidates = &probing->candidates;
    const varve_near *options = &search->query->options;
    bool adapts = options->rerank == 0 &&
                  (options->combine == VARVE_COMBINE_MAX || !search->query->field->multi);
    for (size_t fetched = *place; *place < candidates->count; ++*place) {
        bool looks = adapts && *place % RERANKED_AT_ONCE == 0;
        *is_settled = looks && is_hopeless(probing, shortlist_score(candidates, *place));
        if (*is_settled)
            return VARVE_OK;
        for (; fetched < LESSER(*place + RERANKED_AT_ONCE, candidates->count); fetched++)
            fetch_candidate(probing, fetched);
        TRY(deadline_check(&search->plan->deadline, err));
        TRY(rerank_one(probing, *place, err));
    }
    *is_settled = candidates->count < candidates->wanted ||
                  (adapts ? is_hopeless(probing, shortlist_score(candidates, *place - 1))
                          : search->best.count >= search->best.wanted);
    return VARVE_OK;
}

/* A longer list of candidates begins with the shorter one, so reranking goes on where it was. */
static varve_status find_best(struct probing *probing, varve_error *err)
{
    size_t place = 0;
    bool is_settled = false;
    for (size_t wanted = choose_candidates(probing); !is_settled; wanted *= CANDIDATE_GROWTH) {
        TRY(gather_candidates(probing, LESSER(wanted, (size_t)probing->entries + 1), err));
        TRY(open_seen(probing, err));
        for (size_t i = 0; probing->seen && i < place; i++)
            is_first_sight(probing, shortlist_label(&probing->candidates, i));
        TRY(rerank(probing, &place, &is_settled, err));
    }
    return VARVE_OK;
}

varve_status probe_parts(struct near_search *search, bool *is_done, varve_error *err)
{
    SCOPED(probing) probing = {
        .search = search,
        .model = models_find(search->plan->view->models, search->query->field->number)};
    count_entries(&probing);
    if (probing.allowed <= (double)search->best.wanted)
        return VARVE_OK;
    probing.probes = choose_probes(&probing);
    if (exact_is_cheaper(&probing))
        return VARVE_OK;
    TRY(probe_open(&probing.probe, probing.model, search->query->vector, search->arena, err));
    TRY(probe_make_table(&probing.probe, search->arena, err));
    TRY(choose_runs(&probing, err));
    TRY(find_best(&probing, err));
    /* Rather than leave the page short, the exact scan starts afresh. */
    *is_done = search->best.count >= search->best.wanted;
    if (!*is_done)
        search->best.count = 0;
    return VARVE_OK;
}
