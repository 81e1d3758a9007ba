/* Opens a generation's models, and the codes that depend on them. */
#include "libreader/view/opening.h"
#include "libreader/view/vectors.h"

/* Models and codes can be made again from the vectors, so a repair goes on without them. */
static varve_status excuse(const struct opening *opening, const varve_error *outcome,
                           varve_error *err)
{
    if (outcome->status != VARVE_CORRUPT || !opening->model_fault)
        return error_copy(err, outcome);
    if (opening->model_fault->status == VARVE_OK)
        *opening->model_fault = *outcome;
    return VARVE_OK;
}

static bool has_previous_models(const struct opening *opening, const struct manifest_model *listed,
                                size_t count)
{
    const struct view *previous = opening->previous;
    if (!previous || previous->schema != opening->view->schema)
        return false;
    size_t found = 0;
    for (uint32_t i = 0; previous->models && i < previous->models->count; i++) {
        const struct model *model = &previous->models->items[i];
        if (!model->artifact.mapping)
            continue;
        if (found == count || listed[found].field != model->field ||
            !artifact_ref_equal(&listed[found].ref, &model->artifact.ref))
            return false;
        found++;
    }
    return found == count;
}

static varve_status add_trained_model(const struct opening *opening, const struct field *field,
                                      const struct artifact_ref *ref, varve_error *err)
{
    struct models *models = opening->view->models;
    SCOPED(artifact) artifact = {0};
    TRY(open_artifact(opening, ref, ARTIFACT_MODEL, &artifact, err));
    TRY(model_open(&models->items[models->count], field, &artifact, err));
    models->count++;
    return VARVE_OK;
}

static bool has_fixed_model(const struct field *field)
{
    return field_is_vector(field) && field->vector.method == METHOD_TQ;
}

varve_status open_models(const struct opening *opening, const struct buffer *list, varve_error *err)
{
    struct view *view = opening->view;
    const struct manifest_model *listed = BUFFER_ITEMS(list, struct manifest_model);
    size_t count = BUFFER_COUNT(list, struct manifest_model);
    if (has_previous_models(opening, listed, count)) {
        view->models = models_ref(opening->previous->models);
        return VARVE_OK;
    }
    size_t room = count;
    EACH_FIELD (field, view->schema)
        room += has_fixed_model(field);
    if (room == 0)
        return VARVE_OK;
    view->models = calloc(1, sizeof *view->models + room * sizeof(struct model));
    if (!view->models)
        return fail_memory(err);
    view->models->refs = 1;
    EACH_FIELD (field, view->schema)
        if (has_fixed_model(field))
            model_start(&view->models->items[view->models->count++], field, 0);
    for (size_t i = 0; i < count; i++) {
        const struct field *field = schema_field(view->schema, listed[i].field);
        if (!field)
            return fail_damaged(err, &view->manifest, "it names a field that the schema lacks");
        varve_error outcome;
        outcome.status = add_trained_model(opening, field, &listed[i].ref, &outcome);
        TRY(excuse(opening, &outcome, err));
    }
    return VARVE_OK;
}

varve_status open_codes(const struct opening *opening, const struct layer *layer,
                        struct segment_state *state, varve_error *err)
{
    const struct field *field = schema_field(opening->view->schema, layer->field);
    if (!field || !field_is_vector(field))
        return fail_damaged(err, &state->layers, "it names codes for a field that has no vectors");
    struct new_codes *codes = &state->new_codes[state->new_codes_count++];
    codes->section.field = field;
    varve_error outcome;
    outcome.status =
        open_artifact(opening, &layer->ref, ARTIFACT_CODES, &codes->artifact, &outcome);
    if (outcome.status == VARVE_OK)
        outcome.status = new_codes_open(codes, field, state->entry.rows, &outcome);
    return excuse(opening, &outcome, err);
}

varve_status check_codes(const struct opening *opening, varve_error *err)
{
    const struct view *view = opening->view;
    const struct view *previous = opening->previous;
    bool has_same_models = previous && previous->models == view->models;
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct segment_state *state = view->segments[i];
        if (has_same_models && i < previous->segment_count && previous->segments[i] == state)
            continue;
        varve_error outcome;
        outcome.status = segment_state_check_codes(state, view->models, &outcome);
        TRY(excuse(opening, &outcome, err));
    }
    return VARVE_OK;
}
