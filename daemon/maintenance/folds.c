#include "daemon/maintenance/folds.h"

#include "compaction/tidying.h"
#include "io/base/pause.h"

#define MOST_FOLDS_AT_ONCE 32

struct folds {
    uint32_t count;
    struct segment_state *states[MOST_FOLDS_AT_ONCE];
    struct fold folds[MOST_FOLDS_AT_ONCE];
};

static void folds_clear(struct folds *folds)
{
    for (uint32_t i = 0; i < folds->count; i++) {
        fold_clear(&folds->folds[i]);
        segment_state_unref(folds->states[i]);
    }
}

static void add_fold(struct folds *folds, struct segment_state *state, const struct fold *fold)
{
    if (folds->count == MOST_FOLDS_AT_ONCE)
        return;
    folds->states[folds->count] = segment_state_ref(state);
    folds->folds[folds->count++] = *fold;
}

static bool plan_column(const struct segment_state *state, const struct column_stack *stack,
                        enum fold_cause cause, struct fold *fold)
{
    if (cause == FOLD_TO_TIDY)
        return tidying_plan_fold(state, stack, fold);
    return (cause == FOLD_AT_LIMITS || stack->field->max_overlays == 0) &&
           column_fold_plan(state, stack, fold);
}

/* The caller holds `state_lock`. */
static void plan_folds(const struct writer *writer, enum fold_cause cause, struct folds *folds)
{
    for (uint32_t i = 0; i < writer->head->segment_count; i++) {
        struct segment_state *state = writer->head->segments[i];
        struct fold fold;
        if (cause == FOLD_AT_LIMITS && mask_fold_plan(state, &fold))
            add_fold(folds, state, &fold);
        if (setbacks_retry_at(&writer->upkeep.setbacks, state->entry.id) == NEVER)
            continue;
        for (uint32_t number = 0; number < state->column_count; number++)
            if (plan_column(state, &state->columns[number], cause, &fold))
                add_fold(folds, state, &fold);
    }
}

bool folds_are_due(const struct writer *writer, enum fold_cause cause)
{
    SCOPED(folds) folds;
    folds.count = 0;
    plan_folds(writer, cause, &folds);
    return folds.count > 0;
}

static varve_status build_folds(struct writer *writer, struct folds *folds, varve_error *err)
{
    for (uint32_t i = 0; i < folds->count; i++) {
        struct fold *fold = &folds->folds[i];
        varve_error cause;
        varve_status status = (layer_is_of_column(&fold->layer) ? column_fold_run : mask_fold_run)(
            fold, folds->states[i], &writer->volume, &cause);
        if (status == VARVE_CORRUPT)
            writer_quarantine(writer, folds->states[i]->entry.id, &cause);
        if (status != VARVE_OK)
            return error_copy(err, &cause);
    }
    return VARVE_OK;
}

static varve_status publish_folds(struct writer *writer, enum fold_cause cause, struct folds *folds,
                                  varve_error *err)
{
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit.is_essential = cause != FOLD_TO_TIDY;
    bool changes = false;
    for (uint32_t i = 0; i < folds->count; i++) {
        /* Commits only add layers on top, so those that were read are where they were. */
        struct fold *fold = &folds->folds[i];
        uint64_t id = folds->states[i]->entry.id;
        if (!view_segment(head, id))
            continue;
        edit_replace_layers(&edit, id, fold->first, fold->count, &fold->layer, &fold->draft);
        changes = true;
    }
    return changes ? writer_publish(writer, &edit, err) : VARVE_OK;
}

static varve_status fold_some(struct writer *writer, enum fold_cause cause, bool *may_be_more,
                              varve_error *err)
{
    LOCKED(&writer->fold_lock);
    SCOPED(folds) folds = {0};
    pthread_mutex_lock(&writer->state_lock);
    plan_folds(writer, cause, &folds);
    pthread_mutex_unlock(&writer->state_lock);
    *may_be_more = folds.count == MOST_FOLDS_AT_ONCE;
    if (folds.count == 0)
        return VARVE_OK;
    TRY(build_folds(writer, &folds, err));
    pause_at(PAUSE_FOLDS_BUILT);
    return publish_folds(writer, cause, &folds, err);
}

varve_status run_folds(struct writer *writer, enum fold_cause cause, varve_error *err)
{
    bool may_be_more = false;
    return fold_some(writer, cause, &may_be_more, err);
}

varve_status fold_dense_columns(struct writer *writer, varve_error *err)
{
    for (bool may_be_more = true; may_be_more;)
        TRY(fold_some(writer, FOLD_DENSE_COLUMNS, &may_be_more, err));
    return VARVE_OK;
}
