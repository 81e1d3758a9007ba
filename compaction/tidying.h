/* Tidying is the merging and folding that only readers need. A search pays for each segment and
 * overlay, however small, so it keeps each far larger than all the smaller ones together. There are
 * then few, and a row is still rewritten a logarithmic number of times. */
#pragma once

#include "compaction/fold.h"
#include "compaction/policy.h"

/* In one merge. More would keep those that writers need waiting for too long. */
#define MOST_TIDIED_BYTES (128 * MIB)

/* Both are false if there is nothing to tidy. */
bool tidying_plan_merge(const struct policy *policy, const struct view *view, enum lane lane,
                        struct rewrite_plan *plan);
bool tidying_plan_fold(const struct segment_state *state, const struct column_stack *stack,
                       struct fold *fold);
