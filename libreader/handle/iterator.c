/* Visits a snapshot's matching documents in the order in which they lie. */
#include "libreader/handle/state.h"
#include "libreader/search/fetch.h"
#include "libreader/search/plan.h"

struct varve_iterator {
    varve_snapshot *snapshot;
    uint32_t segment;
    uint32_t row;
    struct selection selection;
    struct document_reader documents;
    struct buffer text;
    varve_hit hit;
};

DEFINE_AUTO(varve_iterator, varve_iterator_free)

varve_status varve_snapshot_select(varve_snapshot *snapshot, const varve_request *request,
                                   varve_iterator **out, varve_error *err)
{
    *out = NULL;
    TRY(snapshot_check(snapshot, err));
    AUTO(scratch) *scratch = NULL;
    TRY(scratch_take(&snapshot->state->scratch, &scratch, err));
    AUTO(varve_iterator) *iterator = calloc(1, sizeof *iterator);
    if (!iterator)
        return fail_memory(err);
    iterator->snapshot = snapshot_ref(snapshot);
    TRY(select_rows(snapshot->view, request, scratch, &iterator->selection, err));
    *out = TAKE(iterator);
    return VARVE_OK;
}

varve_status varve_snapshot_iterate(varve_snapshot *snapshot, varve_iterator **iterator,
                                    varve_error *err)
{
    return varve_snapshot_select(snapshot, NULL, iterator, err);
}

/* Stops at the next selected row, or past the last segment. */
static void skip_other_rows(varve_iterator *iterator)
{
    const struct view *view = iterator->snapshot->view;
    for (; iterator->segment < view->segment_count; iterator->segment++) {
        for (; iterator->row < view->segments[iterator->segment]->entry.rows; iterator->row++)
            if (bitmap_get(iterator->selection.bitmaps[iterator->segment], iterator->row))
                return;
        iterator->row = 0;
    }
}

varve_status varve_iterator_next(varve_iterator *iterator, const varve_hit **hit, varve_error *err)
{
    *hit = NULL;
    TRY(snapshot_check(iterator->snapshot, err));
    skip_other_rows(iterator);
    const struct view *view = iterator->snapshot->view;
    if (iterator->segment == view->segment_count)
        return VARVE_OK;
    buffer_reset(&iterator->text);
    TRY(fetch_hit(&iterator->documents, view->segments[iterator->segment], iterator->row, NULL,
                  &iterator->text, &iterator->hit, err));
    hit_point_at(&iterator->hit, (const char *)iterator->text.data);
    iterator->row++;
    *hit = &iterator->hit;
    return VARVE_OK;
}

void varve_iterator_free(varve_iterator *iterator)
{
    if (!iterator)
        return;
    document_reader_clear(&iterator->documents);
    selection_clear(&iterator->selection);
    buffer_clear(&iterator->text);
    varve_snapshot_release(iterator->snapshot);
    free(iterator);
}
