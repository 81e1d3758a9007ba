#include "libreader/view/columns.h"

const struct column_stack *segment_state_stack(const struct segment_state *state, uint32_t field)
{
    for (uint32_t i = 0; i < state->column_count; i++)
        if (state->columns[i].field->number == field)
            return &state->columns[i];
    return NULL;
}

struct column_source segment_state_column(const struct segment_state *state,
                                          const struct field *field)
{
    const struct column_stack *stack = segment_state_stack(state, field->number);
    struct column_source source =
        column_source_of(stack && stack->folded ? stack->folded : state->segment, field);
    if (stack) {
        source.overlays = stack->overlays;
        source.overlay_count = stack->overlay_count;
    }
    return source;
}

bool segment_state_is_updated(const struct segment_state *state, uint32_t row)
{
    for (uint32_t i = 0; i < state->column_count; i++) {
        struct column_source source = segment_state_column(state, state->columns[i].field);
        if (column_source_is_updated(&source, row))
            return true;
    }
    return false;
}

static varve_status hide_soft_deleted(const struct column_source *source, uint64_t *visible,
                                      varve_error *err)
{
    SCOPED(arena) arena = {0};
    struct column_cursor *cursor = column_cursor_new(&arena, source);
    if (!cursor)
        return fail_memory(err);
    for (uint32_t window = 0; window < divide_up(source->rows, WINDOW_ROWS); window++) {
        uint64_t wanted[WINDOW_WORDS];
        struct number_window times;
        window_from_bitmap(wanted, visible, window, source->rows);
        column_cursor_numbers(cursor, window, wanted, &times);
        for (size_t i = 0; i < WINDOW_WORDS; i++)
            if (times.present[i] != 0)
                visible[(size_t)window * WINDOW_WORDS + i] &= ~times.present[i];
    }
    return column_cursor_check(cursor, err);
}

static varve_status make_visible(struct segment_state *state, const struct column_source *source,
                                 const uint64_t *live, varve_error *err)
{
    size_t size = bitmap_words(source->rows) * sizeof *live;
    AUTO_FREE uint64_t *visible = malloc(size);
    if (!visible)
        return fail_memory(err);
    if (live)
        memcpy(visible, live, size);
    else
        bitmap_fill(visible, source->rows);
    TRY(hide_soft_deleted(source, visible, err));
    /* If another thread was quicker, its copy serves. */
    uint64_t *none = NULL;
    if (atomic_compare_exchange_strong(&state->visible, &none, visible))
        visible = NULL;
    return VARVE_OK;
}

varve_status segment_state_visible_rows(struct segment_state *state, const uint64_t **visible,
                                        varve_error *err)
{
    if (!state->has_soft_deletes)
        return segment_state_live_rows(state, visible, err);
    if (!atomic_load(&state->visible)) {
        const uint64_t *live = NULL;
        TRY(segment_state_live_rows(state, &live, err));
        struct column_source source =
            segment_state_column(state, &state->segment->schema->soft_delete);
        TRY(make_visible(state, &source, live, err));
    }
    *visible = atomic_load(&state->visible);
    return VARVE_OK;
}

varve_status segment_state_count_soft_deleted(struct segment_state *state, uint32_t *count,
                                              varve_error *err)
{
    *count = 0;
    if (!state->has_soft_deletes)
        return VARVE_OK;
    const uint64_t *visible = NULL;
    TRY(segment_state_visible_rows(state, &visible, err));
    *count = state->entry.rows - state->entry.deleted_rows;
    for (size_t i = 0; i < bitmap_words(state->entry.rows); i++)
        *count -= count_bits(visible[i]);
    return VARVE_OK;
}

bool view_has_soft_deletes(const struct view *view)
{
    for (uint32_t i = 0; i < view->segment_count; i++)
        if (view->segments[i]->has_soft_deletes)
            return true;
    return false;
}

static bool has_only_gained(const struct segment_state *state, const struct segment_state *before,
                            const struct column_source *soft,
                            const struct column_source *soft_before)
{
    if (before->mask_count > state->mask_count ||
        soft_before->overlay_count > soft->overlay_count || soft_before->base != soft->base)
        return false;
    for (uint32_t i = 0; i < before->mask_count; i++)
        if (!artifact_ref_equal(&before->masks[i].layer.ref, &state->masks[i].layer.ref))
            return false;
    for (uint32_t i = 0; i < soft_before->overlay_count; i++)
        if (soft_before->overlays[i] != soft->overlays[i])
            return false;
    return before->mask_count > 0 || segment_state_mask_overlays(state) == state->mask_count;
}

static varve_status apply_soft_deletes(const struct segment_state *state,
                                       const struct column_source *gained, uint64_t *visible,
                                       varve_error *err)
{
    SCOPED(arena) arena = {0};
    struct column_cursor *cursor = column_cursor_new(&arena, gained);
    if (!cursor)
        return fail_memory(err);
    for (uint32_t row = column_cursor_next_patched(cursor, 0); row != NO_MORE_ROWS;) {
        uint32_t start = row - row % WINDOW_ROWS;
        column_cursor_enter(cursor, row / WINDOW_ROWS);
        EACH_PLACE (place, cursor->patched) {
            bool shows = column_cursor_patch(cursor, place).count == 0 &&
                         segment_state_is_live(state, start + place);
            (shows ? bitmap_set : bitmap_unset)(visible, start + place);
        }
        row = column_cursor_next_patched(cursor, start + WINDOW_ROWS);
    }
    return column_cursor_check(cursor, err);
}

varve_status segment_state_inherit_visible(struct segment_state *state,
                                           const struct segment_state *before, varve_error *err)
{
    const uint64_t *known = atomic_load(&before->visible);
    const struct field *field = &state->segment->schema->soft_delete;
    struct column_source gained = segment_state_column(state, field);
    struct column_source had = segment_state_column(before, field);
    if (!known || !has_only_gained(state, before, &gained, &had))
        return VARVE_OK;

    size_t size = bitmap_words(state->entry.rows) * sizeof *known;
    AUTO_FREE uint64_t *visible = malloc(size);
    if (!visible)
        return fail_memory(err);
    memcpy(visible, known, size);
    for (uint32_t i = before->mask_count; i < state->mask_count; i++)
        for (uint32_t dead = 0; dead < state->masks[i].mask.dead_count; dead++)
            bitmap_unset(visible, state->masks[i].mask.dead_rows[dead]);
    if (gained.overlay_count > had.overlay_count) {
        gained.overlays += had.overlay_count;
        gained.overlay_count -= had.overlay_count;
        TRY(apply_soft_deletes(state, &gained, visible, err));
    }
    state->visible = TAKE(visible);
    return VARVE_OK;
}
