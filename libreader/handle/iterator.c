/* The public iterator: a walk that holds its snapshot. */
#include "libreader/handle/state.h"
#include "libreader/search/walk.h"

struct varve_iterator {
    varve_snapshot *snapshot;
    struct walk walk;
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
    TRY(walk_start(&iterator->walk, snapshot->view, request, NULL, scratch, err));
    *out = TAKE(iterator);
    return VARVE_OK;
}

varve_status varve_snapshot_iterate(varve_snapshot *snapshot, varve_iterator **iterator,
                                    varve_error *err)
{
    return varve_snapshot_select(snapshot, NULL, iterator, err);
}

varve_status varve_iterator_next(varve_iterator *iterator, const varve_hit **hit, varve_error *err)
{
    *hit = NULL;
    TRY(snapshot_check(iterator->snapshot, err));
    return walk_next(&iterator->walk, hit, err);
}

void varve_iterator_free(varve_iterator *iterator)
{
    if (!iterator)
        return;
    walk_clear(&iterator->walk);
    varve_snapshot_release(iterator->snapshot);
    free(iterator);
}
