/* Visits a snapshot's live documents in the order in which they lie. */
#include "libreader/handle/state.h"
#include "libreader/search/fetch.h"

struct varve_iterator {
    varve_snapshot *snapshot;
    uint32_t segment;
    uint32_t row;
    struct store_reader store;
    struct buffer text;
    varve_hit hit;
};

varve_status varve_snapshot_iterate(varve_snapshot *snapshot, varve_iterator **iterator,
                                    varve_error *err)
{
    *iterator = NULL;
    TRY(snapshot_check(snapshot, err));
    *iterator = calloc(1, sizeof **iterator);
    if (!*iterator)
        return fail_memory(err);
    (*iterator)->snapshot = snapshot_ref(snapshot);
    return VARVE_OK;
}

/* Stops at the next live row, or past the last segment. */
static varve_status skip_dead_rows(varve_iterator *iterator, varve_error *err)
{
    const struct view *view = iterator->snapshot->view;
    for (; iterator->segment < view->segment_count; iterator->segment++) {
        struct segment_state *state = view->segments[iterator->segment];
        const uint64_t *live = NULL;
        TRY(segment_state_live_rows(state, &live, err));
        for (; iterator->row < state->entry.rows; iterator->row++)
            if (!live || bitmap_get(live, iterator->row))
                return VARVE_OK;
        iterator->row = 0;
    }
    return VARVE_OK;
}

varve_status varve_iterator_next(varve_iterator *iterator, const varve_hit **hit, varve_error *err)
{
    *hit = NULL;
    TRY(snapshot_check(iterator->snapshot, err));
    TRY(skip_dead_rows(iterator, err));
    const struct view *view = iterator->snapshot->view;
    if (iterator->segment == view->segment_count)
        return VARVE_OK;
    const struct segment *segment = view->segments[iterator->segment]->segment;
    buffer_reset(&iterator->text);
    TRY(fetch_hit(&iterator->store, segment, iterator->row, NULL, &iterator->text, &iterator->hit,
                  err));
    hit_point_at(&iterator->hit, (const char *)iterator->text.data);
    iterator->row++;
    *hit = &iterator->hit;
    return VARVE_OK;
}

void varve_iterator_free(varve_iterator *iterator)
{
    if (!iterator)
        return;
    store_reader_clear(&iterator->store);
    buffer_clear(&iterator->text);
    varve_snapshot_release(iterator->snapshot);
    free(iterator);
}
