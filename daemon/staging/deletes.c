/* Stages deletes, by key or by filter. A soft one is an update of the hidden field. */
#include "daemon/staging/operations.h"

#include "io/base/clock.h"
#include "io/filter/tree.h"
#include "libreader/search/inputs.h"
#include "libreader/search/selection.h"

static varve_status find_key(struct transaction *transaction, const struct json *json,
                             struct version *version, varve_error *err)
{
    struct bytes key;
    TRY(document_encode_key(&transaction->encoder, json, &key, err));
    return version_find(transaction, key, version, err);
}

varve_status stage_delete(struct transaction *transaction, const struct json *json,
                          varve_error *err)
{
    struct version version;
    TRY(find_key(transaction, json, &version, err));
    return version.match.found ? version_delete(&version, err) : VARVE_OK;
}

/* A document that is hidden already keeps its time, so a retry does not extend its retention. */
static varve_status hide(struct transaction *transaction, const struct version *version,
                         bool *was_hidden, varve_error *err)
{
    TRY(version_is_soft_deleted(transaction, version, was_hidden, err));
    if (*was_hidden)
        return VARVE_OK;
    if (transaction->soft_deleted_us == 0)
        transaction->soft_deleted_us = wall_clock_us();
    struct column_value time = {.number = transaction->soft_deleted_us ^ SIGN_BIT};
    return version_change(transaction, version, &transaction->base->schema->soft_delete, &time, 1,
                          err);
}

varve_status stage_soft_delete(struct transaction *transaction, const struct json *json,
                               varve_error *err)
{
    struct version version;
    bool was_hidden = false;
    TRY(find_key(transaction, json, &version, err));
    return version.match.found ? hide(transaction, &version, &was_hidden, err) : VARVE_OK;
}

varve_status stage_undelete(struct transaction *transaction, const struct json *json,
                            varve_error *err)
{
    struct version version;
    TRY(find_key(transaction, json, &version, err));
    if (!version.match.found)
        return reject(transaction, REJECT_MISSING_KEY, err,
                      "no document has the key %s; only a soft delete can be undone, and only "
                      "within its retention period",
                      QUOTED(json->text));
    bool is_hidden = false;
    TRY(version_is_soft_deleted(transaction, &version, &is_hidden, err));
    if (!is_hidden)
        return VARVE_OK;
    transaction->outdates_filters = true;
    return version_change(transaction, &version, &transaction->base->schema->soft_delete, NULL, 0,
                          err);
}

static varve_status select_matches(const struct view *view, const varve_request *request,
                                   struct selection *selection, varve_error *err)
{
    CLEANUP(scratch_pool_trim) struct scratch_pool pool = {.lock = PTHREAD_MUTEX_INITIALIZER};
    AUTO(scratch) *scratch = NULL;
    TRY(scratch_take(&pool, &scratch, err));
    return select_rows(view, request, NULL, scratch, selection, err);
}

static varve_status select_by_filter(const struct view *view, const struct json *json, bool is_soft,
                                     struct selection *selection, varve_error *err)
{
    varve_request request = {.size = sizeof request, .soft_deleted = !is_soft};
    if (json->type != JSON_STRING) {
        AUTO(varve_filter) *tree = NULL;
        TRY(filter_from_json(json, &tree, err));
        request.filter_tree = tree;
        return select_matches(view, &request, selection, err);
    }
    if (memchr(json->text.data, '\0', json->text.size))
        return fail(err, VARVE_INVALID, "filter: it holds a NUL; a tree can match one");
    request.filter = (const char *)arena_copy(&selection->arena, json->text).data;
    return request.filter ? select_matches(view, &request, selection, err) : fail_memory(err);
}

static varve_status delete_match(struct transaction *transaction, uint32_t segment, uint32_t row,
                                 bool is_soft, varve_error *err)
{
    struct version version = version_at(transaction, segment, row);
    bool was_gone = row_set_has(&version.edits->deleted, row);
    if (!was_gone)
        TRY(is_soft ? hide(transaction, &version, &was_gone, err) : version_delete(&version, err));
    transaction->outcome.matched += !was_gone;
    return VARVE_OK;
}

static varve_status delete_where(struct transaction *transaction, const struct json *json,
                                 bool is_soft, varve_error *err)
{
    if (transaction->outdates_filters)
        return reject(transaction, REJECT_BAD_FILTER, err,
                      "a delete by filter must come before the upserts, adds, updates and "
                      "undeletes of its transaction");
    const struct view *base = transaction->base;
    SCOPED(selection) selection = {.checks_inputs = true};
    varve_error cause;
    varve_status status = select_by_filter(base, json, is_soft, &selection, &cause);
    if (status == VARVE_INVALID || status == VARVE_BAD_QUERY || status == VARVE_LIMIT)
        return reject(transaction, REJECT_BAD_FILTER, err, "%s", cause.message);
    if (status != VARVE_OK)
        return error_copy(err, &cause);

    for (uint32_t segment = 0; segment < base->segment_count; segment++)
        for (uint32_t index = 0; index < bitmap_words(base->segments[segment]->entry.rows); index++)
            for (uint64_t word = selection.bitmaps[segment][index]; word != 0;)
                TRY(delete_match(transaction, segment, index * 64 + take_lowest_bit(&word), is_soft,
                                 err));
    return VARVE_OK;
}

varve_status stage_delete_where(struct transaction *transaction, const struct json *json,
                                varve_error *err)
{
    return delete_where(transaction, json, false, err);
}

varve_status stage_soft_delete_where(struct transaction *transaction, const struct json *json,
                                     varve_error *err)
{
    return delete_where(transaction, json, true, err);
}

static varve_status prune_segment(struct transaction *transaction, uint32_t segment,
                                  varve_error *err)
{
    struct segment_state *state = transaction->base->segments[segment];
    struct row_edits *edits = &transaction->edits[segment];
    const uint64_t *visible = NULL;
    TRY(check_soft_deletes(state, err));
    TRY(segment_state_visible_rows(state, &visible, err));
    for (uint32_t row = 0; row < state->entry.rows; row++) {
        if ((visible && !bitmap_get(visible, row)) || row_set_has(&edits->named, row) ||
            row_set_has(&edits->deleted, row))
            continue;
        TRY(row_set_add(&edits->deleted, row, state->entry.rows, err));
        transaction->outcome.pruned++;
    }
    return VARVE_OK;
}

varve_status stage_pruning(struct transaction *transaction, varve_error *err)
{
    /* A rejected record may have been the one to name a document. The sync is then unfinished, and
     * its retry must not be skipped. */
    if (transaction->outcome.rejected > 0)
        buffer_reset(&transaction->checkpoints);
    if (transaction->outcome.rejected > 0 || transaction->outcome.is_skipped)
        return VARVE_OK;
    if (transaction->outcome.accepted == 0)
        return fail(
            err, VARVE_INVALID,
            "the input is empty, so pruning would delete everything; nothing was committed");
    for (uint32_t segment = 0; segment < transaction->base->segment_count; segment++)
        TRY(prune_segment(transaction, segment, err));
    return VARVE_OK;
}
