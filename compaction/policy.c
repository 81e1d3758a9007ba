#include "compaction/policy.h"

#include "compaction/ids.h"
#include "compaction/reordering/reorder.h"
#include "compaction/setbacks.h"

/* Segments fall into tiers of size, each this many times the last; so many of one tier merge. */
#define TIER_FACTOR 8
#define FIRST_TIER_BYTES (32 * KIB)
/* The first whose segments have LIGHT_SEGMENT_BYTES or more. */
#define FIRST_HEAVY_TIER 3
/* Segments of 1 GiB and more are left as they are. */
#define TIER_COUNT 6
/* Once most of an index is dead, so few segments past the threshold merge, whatever their tiers. */
#define FEWEST_CHURNED_SEGMENTS 3
#define FEWEST_CHURNED_BYTES (16 * MIB)
/* With this share dead, and a rewrite's output beside it, an index takes a little over three times
 * its live size. */
#define OUTRUN_SHARE 0.55
/* A smaller segment is soon merged, and quick to search in any order. */
#define FEWEST_REORDERED_ROWS 4096
#define MOST_UNCONVERGED_PASSES 10

static unsigned tier_of_size(uint64_t bytes)
{
    unsigned tier = 0;
    for (uint64_t limit = FIRST_TIER_BYTES; bytes >= limit; limit *= TIER_FACTOR)
        tier++;
    return tier;
}

static uint64_t dead_bytes(const struct segment_state *state)
{
    return (uint64_t)((double)segment_state_bytes(state) * state->entry.deleted_rows /
                      state->entry.rows);
}

/* A segment counts as what a merge would leave of it, so it sinks through the tiers as it dies. A
 * large one still takes long to read, and stays out of the light lane. */
static unsigned tier_of(const struct policy *policy, const struct segment_state *state)
{
    unsigned whole = tier_of_size(segment_state_bytes(state));
    if (!passes_threshold(policy->threshold, &state->entry))
        return whole;
    unsigned left = tier_of_size(segment_state_bytes(state) - dead_bytes(state));
    return whole > FIRST_HEAVY_TIER ? GREATER(left, FIRST_HEAVY_TIER) : left;
}

bool policy_may_rewrite(const struct policy *policy, const struct manifest_segment *entry)
{
    return !ids_contain(policy->claimed, entry->id) &&
           setbacks_rewrite_at(policy->setbacks, entry->id) <= policy->now_us;
}

bool policy_can_merge(const struct policy *policy, uint64_t rows)
{
    return rows <= MAX_SEGMENT_ROWS && budget_least_for(rows) <= policy->budget_bytes;
}

/* Adds the segment to a merge that has `*rows` so far, if it is free and fits. */
static void offer(const struct policy *policy, const struct manifest_segment *entry,
                  struct rewrite_plan *plan, uint64_t *rows)
{
    uint64_t total = *rows + entry->rows;
    if (plan->count == MOST_REWRITE_INPUTS || !policy_may_rewrite(policy, entry) ||
        !policy_can_merge(policy, total))
        return;
    plan->segments[plan->count++] = entry->id;
    *rows = total;
}

static bool choose_removal(const struct policy *policy, const struct view *view,
                           struct rewrite_plan *plan)
{
    *plan = (struct rewrite_plan){.kind = REWRITE_REMOVAL};
    for (uint32_t i = 0; i < view->segment_count && plan->count < MOST_REWRITE_INPUTS; i++) {
        const struct manifest_segment *entry = &view->segments[i]->entry;
        if (entry->deleted_rows == entry->rows && !ids_contain(policy->claimed, entry->id))
            plan->segments[plan->count++] = entry->id;
    }
    return plan->count > 0 && policy->threshold > 0;
}

static bool choose_merge(const struct policy *policy, const struct view *view, unsigned tier,
                         struct rewrite_plan *plan)
{
    *plan = (struct rewrite_plan){.kind = REWRITE_MERGE};
    uint64_t rows = 0;
    for (uint32_t i = 0; i < view->segment_count; i++)
        if (tier_of(policy, view->segments[i]) == tier)
            offer(policy, &view->segments[i]->entry, plan, &rows);
    return plan->count >= TIER_FACTOR;
}

/* One compaction for each cooldown cannot keep up with an index that turns over in minutes. */
static bool choose_churned(const struct policy *policy, const struct view *view,
                           struct rewrite_plan *plan)
{
    if (view->live_rows > view->physical_rows / 2)
        return false;
    *plan = (struct rewrite_plan){.kind = REWRITE_MERGE};
    uint64_t rows = 0;
    uint64_t dead = 0;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct segment_state *state = view->segments[i];
        uint32_t before = plan->count;
        if (passes_threshold(policy->threshold, &state->entry) &&
            tier_of(policy, state) < TIER_COUNT)
            offer(policy, &state->entry, plan, &rows);
        dead += plan->count > before ? dead_bytes(state) : 0;
    }
    return plan->count >= FEWEST_CHURNED_SEGMENTS && dead >= FEWEST_CHURNED_BYTES;
}

/* The segment that gives most space back, of those past the threshold. */
static bool choose_compaction(const struct policy *policy, const struct view *view,
                              struct rewrite_plan *plan)
{
    const struct segment_state *best = NULL;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct segment_state *state = view->segments[i];
        if (state->entry.deleted_rows < state->entry.rows &&
            passes_threshold(policy->threshold, &state->entry) &&
            policy_may_rewrite(policy, &state->entry) &&
            (!best || dead_bytes(state) > dead_bytes(best)))
            best = state;
    }
    if (best)
        *plan = (struct rewrite_plan){REWRITE_COMPACTION, 1, {best->entry.id}};
    return best != NULL;
}

bool policy_wants_reordering(const struct segment_state *state)
{
    return state->entry.rows >= FEWEST_REORDERED_ROWS &&
           reorder_work_in(state->segment, NO_FIELD).passes < MOST_UNCONVERGED_PASSES;
}

/* The largest that is fresh, or the largest that is not. One that is due for compaction is about to
 * lose its blocks, and is left alone. */
static bool choose_reordering(const struct policy *policy, const struct view *view, bool is_fresh,
                              struct rewrite_plan *plan)
{
    uint64_t most_bytes = 0;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct segment_state *state = view->segments[i];
        if (!policy_wants_reordering(state) || passes_threshold(policy->threshold, &state->entry) ||
            !policy_may_rewrite(policy, &state->entry) ||
            setbacks_retry_at(policy->setbacks, state->entry.id) > policy->now_us)
            continue;
        struct reorder_work work = reorder_work_in(state->segment, NO_FIELD);
        if (work.is_fresh != is_fresh || work.bytes <= most_bytes)
            continue;
        most_bytes = work.bytes;
        *plan = (struct rewrite_plan){REWRITE_REORDERING, 1, {state->entry.id}};
    }
    return most_bytes > 0;
}

static bool choose_optional(const struct policy *policy, const struct view *view,
                            struct rewrite_plan *plan)
{
    return (policy->may_deepen && choose_reordering(policy, view, false, plan)) ||
           (policy->may_compact && choose_compaction(policy, view, plan)) ||
           (policy->may_reorder && choose_reordering(policy, view, true, plan));
}

bool policy_choose(const struct policy *policy, const struct view *view, enum lane lane,
                   struct rewrite_plan *plan)
{
    if (lane == LANE_LIGHT && choose_removal(policy, view, plan))
        return true;
    if (lane == LANE_HEAVY && choose_churned(policy, view, plan))
        return true;
    unsigned first = lane == LANE_LIGHT ? 0 : FIRST_HEAVY_TIER;
    unsigned end = lane == LANE_LIGHT ? FIRST_HEAVY_TIER : TIER_COUNT;
    for (unsigned tier = first; tier < end && view->segment_count >= TIER_FACTOR; tier++)
        if (choose_merge(policy, view, tier, plan))
            return true;
    return lane == LANE_HEAVY && choose_optional(policy, view, plan);
}

bool policy_choose_relief(const struct policy *policy, const struct view *view,
                          struct rewrite_plan *plan)
{
    bool is_crowded = view->segment_count >= MAX_SEGMENTS_BEFORE_WAIT / 2;
    for (unsigned tier = FIRST_HEAVY_TIER; is_crowded && tier < TIER_COUNT; tier++)
        if (choose_merge(policy, view, tier, plan))
            return true;
    return false;
}

bool policy_is_outrun(double threshold, const struct view *view)
{
    uint64_t total = view_segment_bytes(view);
    uint64_t dead = 0;
    for (uint32_t i = 0; i < view->segment_count; i++)
        dead += dead_bytes(view->segments[i]);
    return threshold > 0 && dead >= FEWEST_CHURNED_BYTES &&
           (double)dead > (double)total * GREATER(threshold, OUTRUN_SHARE);
}
