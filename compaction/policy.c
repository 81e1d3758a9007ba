#include "compaction/policy.h"

/* Segments fall into tiers of size, each this many times the last; so many of one tier merge. */
#define TIER_FACTOR 8
#define FIRST_TIER_BYTES (32 * KIB)
/* Segments of the tiers below this, those under 2 MiB, merge in the light lane. */
#define FIRST_HEAVY_TIER 3
/* Segments of 1 GiB and more are left as they are. */
#define TIER_COUNT 6

static unsigned tier_of(const struct segment_state *state)
{
    unsigned tier = 0;
    for (uint64_t limit = FIRST_TIER_BYTES; segment_state_bytes(state) >= limit;
         limit *= TIER_FACTOR)
        tier++;
    return tier;
}

static bool is_free(const struct policy *policy, const struct manifest_segment *entry)
{
    return !ids_contain(policy->claimed, entry->id) && !ids_contain(policy->damaged, entry->id);
}

static bool is_affordable(const struct policy *policy, uint64_t rows)
{
    return rows <= MAX_SEGMENT_ROWS && rewrite_least_budget(rows) <= policy->budget_bytes;
}

static bool passes_threshold(const struct policy *policy, uint64_t deleted_rows, uint64_t rows)
{
    return policy->threshold > 0 && (double)deleted_rows / (double)rows >= policy->threshold;
}

static bool choose_merge(const struct policy *policy, const struct view *view, unsigned tier,
                         struct rewrite_plan *plan)
{
    uint64_t rows = 0;
    uint64_t deleted_rows = 0;
    plan->count = 0;
    plan->needs_cooldown = false;
    for (uint32_t i = 0; i < view->segment_count && plan->count < MOST_REWRITE_INPUTS; i++) {
        const struct manifest_segment *entry = &view->segments[i]->entry;
        if (tier_of(view->segments[i]) != tier || !is_free(policy, entry) ||
            !is_affordable(policy, rows + entry->rows))
            continue;
        plan->segments[plan->count++] = entry->id;
        rows += entry->rows;
        deleted_rows += entry->deleted_rows;
    }
    plan->drops_dead_rows = rows > 0 && passes_threshold(policy, deleted_rows, rows);
    return plan->count >= TIER_FACTOR;
}

/* The segment with the most dead rows, of those past the threshold. */
static bool choose_compaction(const struct policy *policy, const struct view *view,
                              struct rewrite_plan *plan)
{
    const struct manifest_segment *best = NULL;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct manifest_segment *entry = &view->segments[i]->entry;
        /* Dropping a large segment that is wholly dead costs nothing, so it need not wait. */
        bool is_free_gain = entry->deleted_rows == entry->rows && tier_of(view->segments[i]) > 0;
        if ((policy->has_cooled_down || is_free_gain) &&
            passes_threshold(policy, entry->deleted_rows, entry->rows) && is_free(policy, entry) &&
            is_affordable(policy, entry->rows - entry->deleted_rows) &&
            (!best || entry->deleted_rows > best->deleted_rows))
            best = entry;
    }
    if (best)
        *plan = (struct rewrite_plan){1, {best->id}, true, best->deleted_rows < best->rows};
    return best != NULL;
}

bool policy_choose(const struct policy *policy, const struct view *view, enum lane lane,
                   struct rewrite_plan *plan)
{
    unsigned first = lane == LANE_LIGHT ? 0 : FIRST_HEAVY_TIER;
    unsigned end = lane == LANE_LIGHT ? FIRST_HEAVY_TIER : TIER_COUNT;
    for (unsigned tier = first; tier < end && view->segment_count >= TIER_FACTOR; tier++)
        if (choose_merge(policy, view, tier, plan))
            return true;
    return lane == LANE_HEAVY && choose_compaction(policy, view, plan);
}
