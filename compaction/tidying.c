#include "compaction/tidying.h"

#include "libreader/view/columns.h"

/* A layer joins the smaller ones unless it is over this many times their size. */
#define STEP_FACTOR 4
/* The cost of a smaller job is that of its publication, so nothing counts as less. */
#define LEAST_SEGMENT_BYTES (4 * KIB)
#define LEAST_OVERLAY_ROWS 32
/* Overlays become a dense column once that writes no more than this for each of their rows. */
#define DENSE_BYTES_PER_ROW KIB

static int compare_sizes(const void *a, const void *b)
{
    return ORDER(segment_state_bytes(*(const struct segment_state *const *)a),
                 segment_state_bytes(*(const struct segment_state *const *)b));
}

/* The smallest first. Returns how many. */
static uint32_t list_free_segments(const struct policy *policy, const struct view *view,
                                   const struct segment_state **states)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < view->segment_count && count < MOST_REWRITE_INPUTS; i++)
        if (policy_may_rewrite(policy, &view->segments[i]->entry))
            states[count++] = view->segments[i];
    qsort(states, count, sizeof *states, compare_sizes);
    return count;
}

/* How many of the smallest the lane should merge. */
static uint32_t count_joined(const struct policy *policy, const struct segment_state *const *states,
                             uint32_t count, enum lane lane)
{
    uint64_t most_bytes = lane == LANE_LIGHT ? LIGHT_SEGMENT_BYTES : MOST_TIDIED_BYTES;
    uint64_t least_bytes = lane == LANE_LIGHT ? 0 : LIGHT_SEGMENT_BYTES;
    uint64_t bytes = 0;
    uint64_t rows = 0;
    uint32_t joined = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t size = GREATER(segment_state_bytes(states[i]), LEAST_SEGMENT_BYTES);
        bool joins = size <= bytes * STEP_FACTOR;
        bytes += size;
        rows += states[i]->entry.rows;
        if (bytes > most_bytes || !policy_can_merge(policy, rows))
            break;
        joined = joins && bytes > least_bytes ? i + 1 : joined;
    }
    return joined;
}

bool tidying_plan_merge(const struct policy *policy, const struct view *view, enum lane lane,
                        struct rewrite_plan *plan)
{
    const struct segment_state *states[MOST_REWRITE_INPUTS];
    uint32_t joined = count_joined(policy, states, list_free_segments(policy, view, states), lane);
    *plan = (struct rewrite_plan){.kind = REWRITE_MERGE};
    /* In the view's order, so that older rows stay before newer ones. */
    for (uint32_t i = 0; i < view->segment_count; i++)
        for (uint32_t chosen = 0; chosen < joined; chosen++)
            if (states[chosen] == view->segments[i])
                plan->segments[plan->count++] = states[chosen]->entry.id;
    return joined > 0;
}

/* Roughly: a byte for each row allows for a column that is still empty. */
static uint64_t dense_bytes(const struct segment_state *state, const struct field *field)
{
    struct column_source source = segment_state_column(state, field);
    return source.rows + (source.base ? source.base->bytes.size : 0) +
           (source.postings ? source.postings->bytes.size : 0);
}

bool tidying_plan_fold(const struct segment_state *state, const struct column_stack *stack,
                       struct fold *fold)
{
    uint32_t joined = 0;
    uint64_t rows = 0;
    for (uint32_t count = 1; count <= stack->overlay_count; count++) {
        uint64_t size =
            GREATER(stack->overlays[stack->overlay_count - count]->rows.count, LEAST_OVERLAY_ROWS);
        joined = size <= rows * STEP_FACTOR ? count : joined;
        rows += size;
    }
    bool is_dense = dense_bytes(state, stack->field) <= rows * DENSE_BYTES_PER_ROW;
    *fold = is_dense ? column_fold_to_dense(state, stack) : column_fold_of_newest(stack, joined);
    return is_dense || joined > 0;
}
