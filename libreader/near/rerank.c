#include "libreader/near/rerank.h"

#include <math.h>

/* A candidate might be a hit if it would be with its estimate raised by so many typical errors. */
#define DOUBT 1.75
#define CANDIDATE_GROWTH 4
/* So many candidates are fetched ahead, and reranked between two looks at the last hit. */
#define RERANKED_AT_ONCE 8

/* Beyond its bytes, a candidate costs its sorting and a wait for memory. */
#define CANDIDATE_COST 1024

double rerank_cost(const struct model *model, double entries, double candidates)
{
    return entries * model_entry_words(model) * sizeof(uint32_t) +
           candidates * (double)(vector_bytes(&model->type) + CANDIDATE_COST);
}

/* The label's slot, or else the empty one where it would go. */
static uint32_t *slot_for(const struct reranker *reranker, uint32_t label)
{
    for (size_t at = label * UINT64_C(0x9E3779B97F4A7C15) >> 32;; at++) {
        uint32_t *slot = &reranker->seen[at & (reranker->seen_slots - 1)];
        if (*slot == 0 || *slot == label + 1)
            return slot;
    }
}

static varve_status make_room_for_candidates(struct reranker *reranker, varve_error *err)
{
    size_t needed = 2 * (reranker->seen_count + reranker->candidates.count);
    if (needed < reranker->seen_slots)
        return VARVE_OK;
    const uint32_t *old = reranker->seen;
    size_t old_slots = reranker->seen_slots;
    reranker->seen_slots = (size_t)2 << bit_width(needed);
    reranker->seen = arena_zeroed(reranker->search->arena, reranker->seen_slots * sizeof *old);
    if (!reranker->seen)
        return fail_memory(err);
    for (size_t i = 0; i < old_slots; i++)
        if (old[i] != 0)
            *slot_for(reranker, old[i] - 1) = old[i];
    return VARVE_OK;
}

/* Minus infinity while the page is not full. */
static float last_hit(struct shortlist *best)
{
    shortlist_cut(best);
    return best->count < best->wanted ? -INFINITY : shortlist_score(best, best->wanted - 1);
}

/* A candidate whose estimate is no higher is too far behind to be worth its exact score. */
static float hopeless_estimate(const struct reranker *reranker)
{
    float last = last_hit(&reranker->search->best);
    if (!reranker->adapts || last == -INFINITY)
        return -INFINITY;
    double doubt = DOUBT * sqrt(reranker->squared_error / (double)reranker->seen_count);
    return (float)(estimate_of_score(reranker->probe->model->type.metric, last) -
                   GREATER(doubt, reranker->worst_shortfall));
}

static void fetch_candidate(const struct reranker *reranker, size_t place)
{
    uint32_t label = shortlist_label(&reranker->candidates, place);
    const struct near_part *part = near_part_of(reranker->search, label);
    const struct vectors *vectors = vectors_of(part->vectors);
    const uint8_t *vector = vectors_at(vectors, vectors_start(vectors, label - part->first_label));
    for (size_t offset = 0; offset < vectors->vector_bytes; offset += CACHE_LINE_BYTES)
        prefetch_past(vector, offset);
}

static varve_status rerank_one(struct reranker *reranker, size_t place, varve_error *err)
{
    uint32_t label = shortlist_label(&reranker->candidates, place);
    uint32_t *slot = slot_for(reranker, label);
    if (*slot != 0)
        return VARVE_OK;
    *slot = label + 1;
    reranker->seen_count++;
    const struct near_part *part = near_part_of(reranker->search, label);
    uint32_t row = label - part->first_label;
    float nearest = 0;
    TRY(score_rows(reranker->search, part, &row, 1, &nearest, err));
    double error = (double)estimate_of_score(reranker->probe->model->type.metric, nearest) -
                   shortlist_score(&reranker->candidates, place);
    reranker->squared_error += error * error;
    reranker->worst_shortfall = GREATER(reranker->worst_shortfall, error);
    reranker->newcomers += nearest > reranker->bar;
    if (nearest > reranker->last_hit)
        reranker->gains_end = place + 1;
    return deadline_check(&reranker->search->plan->deadline, err);
}

/* The first candidates were chosen for their errors, and may show smaller ones than the rest have.
 * So it goes on, too, until the later half of them has brought nothing. */
static bool may_stop_at(struct reranker *reranker, size_t place, float estimate)
{
    reranker->last_hit = last_hit(&reranker->search->best);
    bool is_calm = place >= 2 * reranker->gains_end || reranker->squared_error == 0;
    return is_calm && estimate <= hopeless_estimate(reranker);
}

/* `*is_settled` is false if candidates beyond these could change the hits. */
static varve_status rerank_candidates(struct reranker *reranker, bool *is_settled, varve_error *err)
{
    const struct shortlist *candidates = &reranker->candidates;
    *is_settled = true;
    for (size_t place = 0, fetched = 0; place < candidates->count; place++) {
        if (place % RERANKED_AT_ONCE == 0 &&
            may_stop_at(reranker, place, shortlist_score(candidates, place)))
            return VARVE_OK;
        for (; fetched < LESSER(place + RERANKED_AT_ONCE, candidates->count); fetched++)
            fetch_candidate(reranker, fetched);
        TRY(rerank_one(reranker, place, err));
    }
    if (candidates->count < candidates->wanted)
        return VARVE_OK;
    *is_settled = reranker->adapts ? may_stop_at(reranker, candidates->count,
                                                 shortlist_score(candidates, candidates->count - 1))
                                   : last_hit(&reranker->search->best) > -INFINITY;
    return VARVE_OK;
}

static bool can_afford(struct reranker *reranker, size_t entries, size_t candidates)
{
    reranker->budget -= rerank_cost(reranker->probe->model, (double)entries, (double)candidates);
    reranker->has_given_up = reranker->budget < 0;
    return !reranker->has_given_up;
}

varve_status rerank_runs(struct reranker *reranker, const struct buffer *runs, varve_error *err)
{
    struct near_search *search = reranker->search;
    size_t entries = 0;
    for (size_t i = 0; i < BUFFER_COUNT(runs, struct probed_run); i++)
        entries += BUFFER_ITEMS(runs, struct probed_run)[i].run.count;
    reranker->bar = last_hit(&search->best);
    reranker->newcomers = 0;
    reranker->gains_end = 0;
    float floor = hopeless_estimate(reranker);
    bool is_settled = entries == 0;
    for (size_t wanted = reranker->wanted; !is_settled; wanted *= CANDIDATE_GROWTH) {
        if (!can_afford(reranker, entries, 0))
            return VARVE_OK;
        TRY(shortlist_open(&reranker->candidates, LESSER(wanted, entries + 1), search->arena, err));
        reranker->candidates.floor = floor;
        TRY(sweep_runs(runs, &reranker->probe->table, &search->plan->deadline,
                       &reranker->candidates, err));
        if (!can_afford(reranker, 0, LESSER(reranker->candidates.count, wanted)))
            return VARVE_OK;
        shortlist_sort(&reranker->candidates);
        TRY(make_room_for_candidates(reranker, err));
        TRY(rerank_candidates(reranker, &is_settled, err));
    }
    return VARVE_OK;
}
