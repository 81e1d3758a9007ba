/* A segment's columns as one generation has them, and the soft deletes that one of them holds. */
#pragma once

#include "io/format/overlay/cursor.h"
#include "libreader/view/view.h"

/* NULL if the field is as the segment was written. */
const struct column_stack *segment_state_stack(const struct segment_state *state, uint32_t field);

struct column_source segment_state_column(const struct segment_state *state,
                                          const struct field *field);

/* Whether an update or a soft delete has touched the row since the segment was written. */
bool segment_state_is_updated(const struct segment_state *state, uint32_t row);

/* The bitmap of rows that are live and not soft-deleted, or NULL when every row is. It lasts as
 * long as the state. */
varve_status segment_state_visible_rows(struct segment_state *state, const uint64_t **visible,
                                        varve_error *err);

varve_status segment_state_count_soft_deleted(struct segment_state *state, uint32_t *count,
                                              varve_error *err);

/* False only if no row is soft-deleted. */
bool view_has_soft_deletes(const struct view *view);

/* If `before` has its visible rows, and `state` has only gained layers since, works out those of
 * `state` from them. That costs what has changed, and a copy. */
varve_status segment_state_inherit_visible(struct segment_state *state,
                                           const struct segment_state *before, varve_error *err);
