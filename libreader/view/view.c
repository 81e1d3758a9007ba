#include "libreader/view/view.h"

void segment_state_unref(struct segment_state *state)
{
    if (!state || atomic_fetch_sub(&state->refs, 1) > 1)
        return;
    for (uint32_t i = 0; i < state->mask_count; i++)
        artifact_clear(&state->masks[i].artifact);
    for (uint32_t i = 0; i < state->column_count; i++)
        segment_unref(state->columns[i].folded);
    for (uint32_t i = 0; i < state->overlay_count; i++)
        column_overlay_unref(state->overlays[i]);
    for (uint32_t i = 0; i < state->new_codes_count; i++)
        artifact_clear(&state->new_codes[i].artifact);
    free(state->new_codes);
    free(state->columns);
    free(state->overlays);
    free(state->visible);
    buffer_clear(&state->layer_list);
    artifact_clear(&state->layers);
    segment_unref(state->segment);
    free(state->patched);
    free(state);
}

bool segment_state_is_live(const struct segment_state *state, uint32_t row)
{
    for (uint32_t i = 0; i < state->mask_count; i++)
        if (mask_layer_deletes(&state->masks[i].mask, row))
            return false;
    return true;
}

static varve_status patch_masks(struct segment_state *state, varve_error *err)
{
    uint32_t rows = state->entry.rows;
    AUTO_FREE uint64_t *live = malloc(bitmap_words(rows) * sizeof *live);
    if (!live)
        return fail_memory(err);
    bitmap_fill(live, rows);
    for (uint32_t i = 0; i < state->mask_count; i++)
        if (!mask_layer_apply(&state->masks[i].mask, live, rows))
            return fail_damaged(err, &state->masks[i].artifact, "an overlay deletes a dead row");
    /* If another thread was quicker, its copy serves. */
    uint64_t *none = NULL;
    if (atomic_compare_exchange_strong(&state->patched, &none, live))
        live = NULL;
    return VARVE_OK;
}

varve_status segment_state_live_rows(struct segment_state *state, const uint64_t **live,
                                     varve_error *err)
{
    if (segment_state_mask_overlays(state) == 0) {
        *live = state->mask_count > 0 ? state->masks[0].mask.live : NULL;
        return VARVE_OK;
    }
    if (!atomic_load(&state->patched))
        TRY(patch_masks(state, err));
    *live = atomic_load(&state->patched);
    return VARVE_OK;
}

void view_unref(struct view *view)
{
    if (!view || atomic_fetch_sub(&view->refs, 1) > 1)
        return;
    for (uint32_t i = 0; i < view->segment_count; i++)
        segment_state_unref(view->segments[i]);
    free(view->segments);
    models_unref(view->models);
    schema_unref(view->schema);
    artifact_clear(&view->schema_artifact);
    artifact_clear(&view->manifest);
    free(view);
}

struct segment_state *view_segment(const struct view *view, uint64_t id)
{
    for (uint32_t i = 0; i < view->segment_count; i++)
        if (view->segments[i]->entry.id == id)
            return view->segments[i];
    return NULL;
}

/* While a view is being opened, some of its artifacts are not there yet. */
static void visit_if_open(const struct artifact *artifact, artifact_visitor *visit, void *context)
{
    if (artifact->mapping)
        visit(artifact, context);
}

void segment_state_each_artifact(const struct segment_state *state, artifact_visitor *visit,
                                 void *context)
{
    visit(&state->layers, context);
    if (state->segment)
        visit(&state->segment->artifact, context);
    for (uint32_t i = 0; i < state->mask_count; i++)
        visit_if_open(&state->masks[i].artifact, visit, context);
    for (uint32_t i = 0; i < state->column_count; i++)
        if (state->columns[i].folded)
            visit(&state->columns[i].folded->artifact, context);
    for (uint32_t i = 0; i < state->overlay_count; i++)
        visit(&state->overlays[i]->artifact, context);
    for (uint32_t i = 0; i < state->new_codes_count; i++)
        visit_if_open(&state->new_codes[i].artifact, visit, context);
}

void view_each_artifact(const struct view *view, artifact_visitor *visit, void *context)
{
    visit_if_open(&view->manifest, visit, context);
    visit_if_open(&view->schema_artifact, visit, context);
    for (uint32_t i = 0; view->models && i < view->models->count; i++)
        visit_if_open(&view->models->items[i].artifact, visit, context);
    for (uint32_t i = 0; i < view->segment_count; i++)
        segment_state_each_artifact(view->segments[i], visit, context);
}

static void add_file(const struct artifact *artifact, void *files)
{
    files_add(files, artifact->mapping->file);
}

void view_add_files(const struct view *view, struct buffer *files)
{
    view_each_artifact(view, add_file, files);
}

struct inspection {
    const struct directory *directory;
    const struct mapping *last;
    bool is_sound;
};

static void inspect(const struct artifact *artifact, void *context)
{
    struct inspection *inspection = context;
    if (artifact->mapping != inspection->last)
        inspection->is_sound &=
            mapping_check(inspection->directory, artifact->mapping, NULL) == VARVE_OK;
    inspection->last = artifact->mapping;
}

bool view_is_in_place(const struct view *view, const struct directory *directory)
{
    struct inspection inspection = {.directory = directory, .is_sound = true};
    view_each_artifact(view, inspect, &inspection);
    return inspection.is_sound;
}

varve_status view_find_key(const struct view *view, struct bytes key, uint64_t hash,
                           struct live_key *found, varve_error *err)
{
    for (uint32_t i = 0; i < view->segment_count; i++) {
        const struct segment_state *state = view->segments[i];
        struct key_match match;
        TRY(keys_find(state->segment->keys, key, hash, &match, err));
        if (match.found && segment_state_is_live(state, match.row)) {
            *found = (struct live_key){state, i, match.row, match.entry};
            return VARVE_OK;
        }
    }
    *found = (struct live_key){0};
    return VARVE_OK;
}
