/* Opens a generation, at a cost that follows what changed since the previous view. */
#include "libreader/view/columns.h"
#include "libreader/view/opening.h"

struct mapping_search {
    struct file_id file;
    struct mapping *found;
};

static void match_mapping(const struct artifact *artifact, void *context)
{
    struct mapping_search *search = context;
    struct file_id file = artifact->mapping->file;
    if (file.number == search->file.number && file.kind == search->file.kind)
        search->found = artifact->mapping;
}

/* A file is mapped once, however many artifacts lie in it. */
static varve_status find_mapping(const struct opening *opening, struct file_id file,
                                 struct mapping **mapping, varve_error *err)
{
    struct mapping_search search = {.file = file};
    const struct view *views[] = {opening->view, opening->previous};
    /* Nearly everything new lies in the same journal as the last manifest. */
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (views[i] && views[i]->manifest.mapping)
            match_mapping(&views[i]->manifest, &search);
    for (size_t i = 0; i < COUNT_OF(views) && !search.found; i++)
        if (views[i])
            view_each_artifact(views[i], match_mapping, &search);
    if (!search.found)
        return mapping_open(opening->directory, file, mapping, err);
    *mapping = mapping_ref(search.found);
    return VARVE_OK;
}

varve_status open_artifact(const struct opening *opening, const struct artifact_ref *ref,
                           enum artifact_kind kind, struct artifact *artifact, varve_error *err)
{
    AUTO(mapping) *mapping = NULL;
    TRY(find_mapping(opening, artifact_file(ref), &mapping, err));
    TRY(artifact_open(artifact, mapping, ref, &opening->directory->id, kind, err));
    bool is_bulk = kind == ARTIFACT_SEGMENT || kind == ARTIFACT_COLUMN ||
                   ((kind == ARTIFACT_COLUMN_OVERLAY || kind == ARTIFACT_CODES) &&
                    ref->size > ARTIFACT_PAGE_BYTES);
    return is_bulk ? VARVE_OK : artifact_verify(artifact, err);
}

static varve_status open_schema(const struct opening *opening, const struct artifact_ref *ref,
                                varve_error *err)
{
    struct view *view = opening->view;
    const struct view *previous = opening->previous;
    if (previous && artifact_ref_equal(&previous->schema_artifact.ref, ref))
        artifact_copy(&view->schema_artifact, &previous->schema_artifact);
    else
        TRY(open_artifact(opening, ref, ARTIFACT_SCHEMA, &view->schema_artifact, err));
    /* The checksum survives a move to another journal. */
    if (previous && previous->schema_artifact.ref.checksum == ref->checksum) {
        view->schema = schema_ref(previous->schema);
        return VARVE_OK;
    }
    varve_status status = schema_decode(view->schema_artifact.payload, &view->schema, err);
    if (status == VARVE_INVALID)
        return fail_damaged(err, &view->schema_artifact, "the schema is malformed");
    return status;
}

static varve_status open_data(const struct opening *opening, const struct layer *layer,
                              const struct segment_state *before, struct segment_state *state,
                              varve_error *err)
{
    if (before && artifact_ref_equal(&before->segment->artifact.ref, &layer->ref)) {
        state->segment = segment_ref(before->segment);
    } else {
        SCOPED(artifact) artifact = {0};
        TRY(open_artifact(opening, &layer->ref, ARTIFACT_SEGMENT, &artifact, err));
        TRY(segment_open(&artifact, opening->view->schema, &state->segment, err));
    }
    if (state->segment->rows != layer->rows)
        return fail_damaged(err, &state->segment->artifact, "it has the wrong number of rows");
    return VARVE_OK;
}

static varve_status open_mask(const struct opening *opening, const struct layer *layer,
                              const struct segment_state *before, struct segment_state *state,
                              varve_error *err)
{
    struct open_mask *mask = &state->masks[state->mask_count++];
    mask->layer = *layer;
    for (uint32_t i = 0; before && i < before->mask_count; i++) {
        if (artifact_ref_equal(&before->masks[i].layer.ref, &layer->ref)) {
            artifact_copy(&mask->artifact, &before->masks[i].artifact);
            mask->mask = before->masks[i].mask;
            return VARVE_OK;
        }
    }
    TRY(open_artifact(opening, &layer->ref, layer->kind, &mask->artifact, err));
    return mask_layer_open(&mask->artifact, layer, state->entry.rows, &mask->mask, err);
}

static varve_status open_folded(const struct opening *opening, const struct layer *layer,
                                const struct column_stack *before,
                                const struct segment_state *state, struct segment **folded,
                                varve_error *err)
{
    if (before && before->folded &&
        artifact_ref_equal(&before->folded->artifact.ref, &layer->ref)) {
        *folded = segment_ref(before->folded);
        return VARVE_OK;
    }
    SCOPED(artifact) artifact = {0};
    TRY(open_artifact(opening, &layer->ref, layer->kind, &artifact, err));
    TRY(segment_open_column(&artifact, opening->view->schema, layer->field, folded, err));
    return (*folded)->rows == state->entry.rows
               ? VARVE_OK
               : fail_damaged(err, &artifact, "it has the wrong number of rows");
}

static varve_status open_overlay(const struct opening *opening, const struct layer *layer,
                                 const struct column_stack *before,
                                 const struct segment_state *state, struct column_overlay **overlay,
                                 varve_error *err)
{
    for (uint32_t i = 0; before && i < before->overlay_count; i++) {
        if (artifact_ref_equal(&before->overlays[i]->artifact.ref, &layer->ref)) {
            *overlay = column_overlay_ref(before->overlays[i]);
            return VARVE_OK;
        }
    }
    SCOPED(artifact) artifact = {0};
    TRY(open_artifact(opening, &layer->ref, layer->kind, &artifact, err));
    return column_overlay_open(&artifact, opening->view->schema, layer, state->entry.rows, overlay,
                               err);
}

static varve_status open_column_layer(const struct opening *opening, const struct layer *layer,
                                      const struct segment_state *state_before,
                                      struct segment_state *state, varve_error *err)
{
    const struct field *field = schema_field(opening->view->schema, layer->field);
    if (!field)
        return fail_damaged(err, &state->layers, "it names a field that the schema lacks");
    if (state->column_count == 0 || state->columns[state->column_count - 1].field != field)
        state->columns[state->column_count++] = (struct column_stack){
            .field = field, .overlays = state->overlays + state->overlay_count};
    struct column_stack *stack = &state->columns[state->column_count - 1];
    const struct column_stack *before =
        state_before ? segment_state_stack(state_before, layer->field) : NULL;
    if (layer->kind == ARTIFACT_COLUMN)
        return open_folded(opening, layer, before, state, &stack->folded, err);
    TRY(open_overlay(opening, layer, before, state, &state->overlays[state->overlay_count], err));
    state->overlay_count++;
    stack->overlay_count++;
    return VARVE_OK;
}

static varve_status open_layer(const struct opening *opening, const struct layer *layer,
                               const struct segment_state *before, struct segment_state *state,
                               varve_error *err)
{
    if (layer->kind == ARTIFACT_CODES)
        return open_codes(opening, layer, state, err);
    return (layer_is_of_column(layer) ? open_column_layer : open_mask)(opening, layer, before,
                                                                       state, err);
}

static varve_status open_layers(const struct opening *opening, size_t column_layers,
                                size_t code_layers, const struct segment_state *before,
                                struct segment_state *state, varve_error *err)
{
    const struct layer *layers = BUFFER_ITEMS(&state->layer_list, struct layer);
    if (column_layers > 0) {
        state->columns = malloc(column_layers * sizeof *state->columns);
        state->overlays = malloc(column_layers * sizeof *state->overlays);
        if (!state->columns || !state->overlays)
            return fail_memory(err);
    }
    if (code_layers > 0) {
        state->new_codes = calloc(code_layers, sizeof *state->new_codes);
        if (!state->new_codes)
            return fail_memory(err);
    }
    state->indexed_fields = layers[0].field;
    TRY(open_data(opening, &layers[0], before, state, err));
    for (size_t i = 1; i < BUFFER_COUNT(&state->layer_list, struct layer); i++)
        TRY(open_layer(opening, &layers[i], before, state, err));
    struct column_source soft = segment_state_column(state, &opening->view->schema->soft_delete);
    state->has_soft_deletes = soft.base || soft.overlay_count > 0;
    return before && state->has_soft_deletes ? segment_state_inherit_visible(state, before, err)
                                             : VARVE_OK;
}

static varve_status add_changed_segment(const struct opening *opening,
                                        const struct manifest_segment *entry,
                                        const struct segment_state *before, varve_error *err)
{
    SCOPED(artifact) artifact = {0};
    SCOPED(buffer) list = {0};
    TRY(open_artifact(opening, &entry->layers, ARTIFACT_LAYERS, &artifact, err));
    TRY(layers_decode(&artifact, entry, &list, err));
    size_t count = BUFFER_COUNT(&list, struct layer);
    size_t column_layers = 0;
    size_t code_layers = 0;
    for (size_t i = 0; i < count; i++) {
        const struct layer *layer = &BUFFER_ITEMS(&list, struct layer)[i];
        column_layers += layer_is_of_column(layer);
        code_layers += layer->kind == ARTIFACT_CODES;
    }

    struct segment_state *state = calloc(
        1, sizeof *state + (count - 1 - column_layers - code_layers) * sizeof(struct open_mask));
    if (!state)
        return fail_memory(err);
    state->refs = 1;
    state->entry = *entry;
    artifact_copy(&state->layers, &artifact);
    state->layer_list = list;
    list = (struct buffer){0};
    opening->view->segments[opening->view->segment_count++] = state;
    return open_layers(opening, column_layers, code_layers, before, state, err);
}

static varve_status add_segment(const struct opening *opening, const struct manifest_segment *entry,
                                varve_error *err)
{
    struct view *view = opening->view;
    const struct view *previous = opening->previous;
    bool comparable = previous && previous->schema == view->schema;
    struct segment_state *before = comparable ? view_segment(previous, entry->id) : NULL;
    view->physical_rows += entry->rows;
    view->live_rows += entry->rows - entry->deleted_rows;
    if (!before || !artifact_ref_equal(&before->entry.layers, &entry->layers))
        return add_changed_segment(opening, entry, before, err);
    view->segments[view->segment_count++] = segment_state_ref(before);
    return VARVE_OK;
}

static varve_status add_segment_if_sound(const struct opening *opening,
                                         const struct manifest_segment *entry, varve_error *err)
{
    struct view *view = opening->view;
    uint32_t count = view->segment_count;
    struct damaged_segment damaged = {.entry = *entry};
    if (add_segment(opening, entry, &damaged.fault) != VARVE_CORRUPT)
        return error_copy(err, &damaged.fault);
    struct segment_state *state =
        view->segment_count > count ? view->segments[--view->segment_count] : NULL;
    /* Columns are opened last, so the fault lies in one of them. */
    if (state && state->column_count > 0 && buffer_reserve(opening->damaged, sizeof damaged))
        damaged.state = TAKE(state);
    segment_state_unref(state);
    BUFFER_PUSH(opening->damaged, damaged);
    return buffer_check(opening->damaged, err);
}

static varve_status open_generation(struct opening opening, uint64_t generation,
                                    const struct artifact_ref *ref, struct view **out,
                                    varve_error *err)
{
    AUTO(view) *view = calloc(1, sizeof *view);
    if (!view)
        return fail_memory(err);
    view->refs = 1;
    opening.view = view;
    SCOPED(manifest) manifest = {0};
    TRY(open_artifact(&opening, ref, ARTIFACT_MANIFEST, &view->manifest, err));
    TRY(manifest_decode(&view->manifest, &manifest, err));
    if (manifest.generation != generation)
        return fail_damaged(err, &view->manifest, "it is the manifest of another generation");
    view->generation = generation;
    view->time_us = manifest.time_us;
    view->next_number = manifest.next_number;
    view->checkpoints = manifest.checkpoints;
    TRY(open_schema(&opening, &manifest.schema, err));
    TRY(open_models(&opening, &manifest.models, err));

    size_t count = BUFFER_COUNT(&manifest.segments, struct manifest_segment);
    view->segments = calloc(count + 1, sizeof *view->segments);
    if (!view->segments)
        return fail_memory(err);
    for (size_t i = 0; i < count; i++)
        TRY((opening.damaged ? add_segment_if_sound : add_segment)(
            &opening, &BUFFER_ITEMS(&manifest.segments, struct manifest_segment)[i], err));
    TRY(check_codes(&opening, err));
    *out = TAKE(view);
    return VARVE_OK;
}

varve_status view_open(const struct directory *directory, uint64_t generation,
                       const struct artifact_ref *manifest, const struct view *previous,
                       struct view **view, varve_error *err)
{
    return open_generation((struct opening){.directory = directory, .previous = previous},
                           generation, manifest, view, err);
}

varve_status view_open_partly(const struct directory *directory, uint64_t generation,
                              const struct artifact_ref *manifest, struct buffer *damaged,
                              varve_error *model_fault, struct view **view, varve_error *err)
{
    return open_generation(
        (struct opening){.directory = directory, .damaged = damaged, .model_fault = model_fault},
        generation, manifest, view, err);
}
