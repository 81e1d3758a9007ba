/* Chooses the next background rewrite. It reads a view and changes nothing. */
#pragma once

#include "compaction/ids.h"
#include "compaction/rewrite.h"
#include "libreader/view/view.h"

/* Small rewrites have a lane of their own, so that a long merge never lets small segments pile up.
 */
enum lane {
    LANE_LIGHT,
    LANE_HEAVY,
    LANE_COUNT,
};

struct policy {
    /* The share of dead rows at which a segment is compacted; 0 never drops any. */
    double threshold;
    uint64_t budget_bytes;
    /* Whether the pause after the last compaction is over. */
    bool has_cooled_down;
    /* Both hold the IDs of segments that must be left alone. */
    const struct buffer *claimed;
    const struct buffer *damaged;
};

struct rewrite_plan {
    uint32_t count;
    uint64_t segments[MOST_REWRITE_INPUTS];
    bool drops_dead_rows;
    /* It is a compaction, so the next one must wait. */
    bool needs_cooldown;
};

/* False if nothing is due. */
bool policy_choose(const struct policy *policy, const struct view *view, enum lane lane,
                   struct rewrite_plan *plan);

static inline uint64_t segment_state_bytes(const struct segment_state *state)
{
    return state->segment->artifact.ref.size;
}
