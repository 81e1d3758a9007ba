#include "libreader/search/best.h"

#include "io/base/shortlist.h"
#include "libreader/search/pass.h"

/* A heap's floor is always exact, which prunes most. From this many rows on, its cost for each row
 * matters more, and a shortlist serves. */
#define FEWEST_SHORTLISTED 48

struct race {
    const struct plan *plan;
    struct top *top;
    struct summaries *summaries;
    /* Unless it has no keys, it stands in for the top until the end. */
    struct shortlist list;
    /* Only scores above this are wanted. */
    float least;
    bool only_exact;
    /* A row's label is its place among the rows of all segments. */
    uint32_t first_label;
};

/* Where rows come in any order, one that only equals the last may still displace it. */
static float floor_of(const struct race *race, bool is_in_order)
{
    float floor = is_in_order ? top_floor(race->top) : top_floor_for_ties(race->top);
    if (race->list.keys && race->list.floor > NO_SCORE)
        floor =
            is_in_order ? shortlist_score(&race->list, race->list.wanted - 1) : race->list.floor;
    return race->plan->request.exhaustive ? race->least : GREATER(floor, race->least);
}

static void offer_places(struct race *race, const struct pass *pass, const struct matches *matches,
                         const uint64_t *allowed)
{
    for (uint32_t i = 0; i < matches->count; i++) {
        float score = matches->scores[i];
        if (score < top_floor(race->top))
            continue;
        uint32_t row = order_item(pass->context.order, matches->rows[i]);
        if (allowed && !bitmap_get(allowed, row))
            continue;
        if (race->list.keys)
            shortlist_offer(&race->list, score, race->first_label + row);
        else
            top_offer_entry(race->top, top_entry_of(score, race->top->arrivals + row,
                                                    pass->context.segment_number, row));
    }
}

static void offer_rows(struct race *race, const struct pass *pass, struct matches *matches)
{
    if (!race->list.keys) {
        top_offer(race->top, pass->context.segment_number, matches, pass->context.allowed);
        return;
    }
    matches_drop_hidden(matches, &pass->context);
    for (uint32_t i = 0; i < matches->count; i++)
        shortlist_offer(&race->list, matches->scores[i], race->first_label + matches->rows[i]);
}

struct joint_visit {
    struct race *race;
    const struct pass *pass;
};

static varve_status visit_jointly(void *context, const struct matches *matches, varve_error *err)
{
    const struct joint_visit *joint = context;
    TRY(summaries_visit(joint->race->summaries, matches, err));
    struct matches offered = *matches;
    offer_rows(joint->race, joint->pass, &offered);
    return VARVE_OK;
}

static varve_status race_with_summaries(struct race *race, struct pass *pass, varve_error *err)
{
    TRY(summaries_enter(race->summaries, pass, err));
    TRY(scan_lists(pass, true, visit_jointly, &(struct joint_visit){race, pass}, err));
    return summaries_leave(race->summaries, err);
}

static varve_status race_with_pruning(struct race *race, struct pass *pass, const uint64_t *allowed,
                                      varve_error *err)
{
    for (uint32_t from = 0; pass_has_more(pass, from);) {
        struct matches matches;
        from = pass_fill(pass, from, floor_of(race, !pass->context.order), &matches);
        if (pass->context.order)
            offer_places(race, pass, &matches, allowed);
        else if (matches.count > 0)
            offer_rows(race, pass, &matches);
    }
    race->top->arrivals += pass->context.order ? pass->context.rows : 0;
    return error_copy(err, &pass->error);
}

static varve_status race_in_segment(struct race *race, uint32_t segment, varve_error *err)
{
    struct pass pass;
    TRY(pass_start(&pass, race->plan, segment, err));
    const uint64_t *allowed = pass.context.allowed;
    pass.context.only_exact = race->only_exact;
    pass.context.prunes = true;
    pass_choose_order(&pass, race->plan);
    pass_open_query(&pass, race->plan, true);
    if (race->summaries && summaries_would_join(race->summaries, &pass))
        TRY(race_with_summaries(race, &pass, err));
    else
        TRY(race_with_pruning(race, &pass, allowed, err));
    race->first_label += pass.context.rows;
    return VARVE_OK;
}

static void take_shortlist(struct race *race)
{
    struct segment_state *const *segments = race->plan->view->segments;
    shortlist_sort(&race->list);
    race->top->count = race->list.count;
    for (size_t i = 0; i < race->list.count; i++) {
        uint32_t row = shortlist_label(&race->list, i);
        uint32_t segment = 0;
        while (row >= segments[segment]->entry.rows)
            row -= segments[segment++]->entry.rows;
        race->top->entries[i] = top_entry_of(shortlist_score(&race->list, i), 0, segment, row);
    }
}

static varve_status run_race(struct race race, varve_error *err)
{
    const struct plan *plan = race.plan;
    struct top *top = race.top;
    top->count = 0;
    if (top->capacity >= FEWEST_SHORTLISTED && plan->view->physical_rows <= UINT32_MAX)
        TRY(shortlist_open(&race.list, top->capacity, &plan->scratch->query_arena, err));
    for (uint32_t segment = 0; plan->scored && segment < plan->view->segment_count; segment++)
        TRY(race_in_segment(&race, segment, err));
    if (race.list.keys)
        take_shortlist(&race);
    else
        top_sort(top);
    return VARVE_OK;
}

/* If rows that have every word as it was typed fill the page, no other reading need be opened. That
 * spares a prefix of one letter a pass over a tenth of the index. */
varve_status find_best(struct top *top, const struct plan *plan, struct summaries *summaries,
                       varve_error *err)
{
    if (plan->exact.has_other_readings && !plan->request.query && !plan->request.exhaustive &&
        plan->exact.most_rows >= top->capacity) {
        TRY(run_race(
            (struct race){plan, top, .least = (float)plan->exact.score, .only_exact = true}, err));
        if (top->count == top->capacity &&
            top_entry_score(&top->entries[top->count - 1]) > plan->exact.score)
            return VARVE_OK;
    }
    return run_race((struct race){plan, top, summaries, .least = NO_SCORE}, err);
}
