/* What a program asks of a snapshot. */
#include "libreader/handle/state.h"
#include "libreader/inspect/status.h"
#include "libreader/search/fetch.h"
#include "libreader/search/search.h"

uint64_t varve_snapshot_generation(const varve_snapshot *snapshot)
{
    return snapshot->view->generation;
}

uint64_t varve_snapshot_live_rows(const varve_snapshot *snapshot)
{
    return snapshot->view->live_rows;
}

varve_status varve_snapshot_schema(varve_snapshot *snapshot, char **json, varve_error *err)
{
    *json = NULL;
    TRY(snapshot_check(snapshot, err));
    SCOPED(buffer) out = {0};
    schema_write_json(snapshot->view->schema, &out);
    return buffer_take_string(&out, json, err);
}

static void remove_own_pins(struct reader_state *state, struct buffer *pins)
{
    LOCKED(&state->lock);
    for (size_t i = BUFFER_COUNT(pins, struct live_pin); i-- > 0;)
        if (pin_holder_owns(&state->pins, BUFFER_ITEMS(pins, struct live_pin)[i].slot_number))
            buffer_remove(pins, i * sizeof(struct live_pin), sizeof(struct live_pin));
}

varve_status varve_snapshot_status(varve_snapshot *snapshot, char **json, varve_error *err)
{
    *json = NULL;
    TRY(snapshot_check(snapshot, err));
    struct reader_state *state = snapshot->state;
    SCOPED(buffer) pins = {0};
    TRY(pins_scan(&state->directory, &pins, err));
    remove_own_pins(state, &pins);
    SCOPED(buffer) out = {0};
    TRY(status_write_json(&state->directory, snapshot->view, &pins, NULL, &out, err));
    return buffer_take_string(&out, json, err);
}

varve_status varve_snapshot_get(varve_snapshot *snapshot, const char *key, size_t key_size,
                                char **json, varve_error *err)
{
    *json = NULL;
    TRY(snapshot_check(snapshot, err));
    AUTO(scratch) *scratch = NULL;
    TRY(scratch_take(&snapshot->state->scratch, &scratch, err));
    SCOPED(buffer) out = {0};
    TRY(fetch_by_key(&scratch->documents, &snapshot->state->directory, snapshot->view,
                     bytes_at(key, key_size), &out, err));
    return buffer_take_string(&out, json, err);
}

varve_status varve_snapshot_search(varve_snapshot *snapshot, const varve_request *request,
                                   varve_results **results, varve_error *err)
{
    *results = NULL;
    TRY(snapshot_check(snapshot, err));
    AUTO(scratch) *scratch = NULL;
    TRY(scratch_take(&snapshot->state->scratch, &scratch, err));
    return search_view(snapshot->view, request, NULL, scratch, results, err);
}
