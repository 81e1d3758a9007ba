/* Chooses the next background rewrite. It reads a view and changes nothing. */
#pragma once

#include "compaction/ids.h"
#include "compaction/rewrite.h"
#include "libreader/view/view.h"

/* Small rewrites have a lane of their own, so that a long merge never lets small segments pile
 * up. */
enum lane {
    LANE_LIGHT,
    LANE_HEAVY,
    LANE_COUNT,
};

#define LIGHT_SEGMENT_BYTES (2 * MIB)

struct policy {
    /* The share of dead rows at which a segment is compacted; 0 never drops any. */
    double threshold;
    uint64_t budget_bytes;
    uint64_t now_us;
    /* Whether no compaction is running, and the pause after the last is over. */
    bool may_compact;
    /* Whether a pass of reordering may begin, and whether one may follow an earlier pass. */
    bool may_reorder;
    bool may_deepen;
    /* The IDs of the segments that other work owns. */
    const struct buffer *claimed;
    const struct buffer *setbacks;
};

enum rewrite_kind {
    REWRITE_MERGE,
    REWRITE_COMPACTION,
    /* Of segments with no live row. It reads nothing, so nothing holds it back. */
    REWRITE_REMOVAL,
    REWRITE_REORDERING,
};

struct rewrite_plan {
    enum rewrite_kind kind;
    uint32_t count;
    uint64_t segments[MOST_REWRITE_INPUTS];
};

/* Whether the segment is due for compaction, and so loses its dead rows in a background merge
 * too. */
static inline bool passes_threshold(double threshold, const struct manifest_segment *entry)
{
    return threshold > 0 && (double)entry->deleted_rows / (double)entry->rows >= threshold;
}

/* Whether no other work owns the segment, and no failure holds it back. */
bool policy_may_rewrite(const struct policy *policy, const struct manifest_segment *entry);
/* Whether so many rows fit one segment, and their maps the budget. */
bool policy_can_merge(const struct policy *policy, uint64_t rows);

/* Whether the segment is large enough for a pass that nobody asked for, and has not had too many.
 */
bool policy_wants_reordering(const struct segment_state *state);
/* False if nothing is due. */
bool policy_choose(const struct policy *policy, const struct view *view, enum lane lane,
                   struct rewrite_plan *plan);

/* The least of the heavy lane's merges, once segments are piling up. */
bool policy_choose_relief(const struct policy *policy, const struct view *view,
                          struct rewrite_plan *plan);

/* Whether so much is waiting to be dropped that writers should slow down. */
bool policy_is_outrun(double threshold, const struct view *view);

static inline uint64_t segment_state_bytes(const struct segment_state *state)
{
    return state->segment->artifact.ref.size;
}

static inline uint64_t view_segment_bytes(const struct view *view)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < view->segment_count; i++)
        bytes += segment_state_bytes(view->segments[i]);
    return bytes;
}
