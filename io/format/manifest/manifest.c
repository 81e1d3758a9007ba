#include "io/format/manifest/manifest.h"

void manifest_encode(const struct manifest *manifest, struct buffer *out)
{
    buffer_varint(out, manifest->generation);
    buffer_varint(out, manifest->time_us);
    buffer_varint(out, manifest->next_number);
    artifact_ref_encode(&manifest->schema, out);
    size_t count = BUFFER_COUNT(&manifest->segments, struct manifest_segment);
    buffer_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        const struct manifest_segment *segment =
            &BUFFER_ITEMS(&manifest->segments, struct manifest_segment)[i];
        buffer_varint(out, segment->id);
        buffer_varint(out, segment->rows);
        buffer_varint(out, segment->deleted_rows);
        artifact_ref_encode(&segment->layers, out);
    }
    buffer_sized(out, manifest->checkpoints);
    for (size_t i = 0; i < BUFFER_COUNT(&manifest->models, struct manifest_model); i++) {
        const struct manifest_model *model =
            &BUFFER_ITEMS(&manifest->models, struct manifest_model)[i];
        buffer_varint(out, model->field);
        artifact_ref_encode(&model->ref, out);
    }
    out->failed |= manifest->segments.failed || manifest->models.failed;
}

static void decode_models(struct cursor *in, struct buffer *models)
{
    for (uint32_t least = 0; cursor_left(in) > 0;) {
        struct manifest_model model = {.field = cursor_count(in, MAX_FIELDS - 1)};
        model.ref = artifact_ref_decode(in);
        if (model.field < least || artifact_file(&model.ref).kind != FILE_ARTIFACT)
            cursor_fail(in);
        least = model.field + 1;
        BUFFER_PUSH(models, model);
    }
}

varve_status manifest_decode(const struct artifact *artifact, struct manifest *manifest,
                             varve_error *err)
{
    struct cursor in = cursor_over(artifact->payload);
    manifest->generation = cursor_varint(&in);
    manifest->time_us = cursor_varint(&in);
    manifest->next_number = cursor_varint(&in);
    manifest->schema = artifact_ref_decode(&in);
    uint32_t count = cursor_count(&in, cursor_left(&in));
    for (uint32_t i = 0; i < count && !in.failed; i++) {
        struct manifest_segment segment;
        segment.id = cursor_varint(&in);
        segment.rows = cursor_count(&in, MAX_SEGMENT_ROWS);
        segment.deleted_rows = cursor_count(&in, segment.rows);
        segment.layers = artifact_ref_decode(&in);
        BUFFER_PUSH(&manifest->segments, segment);
    }
    manifest->checkpoints = cursor_sized(&in);
    decode_models(&in, &manifest->models);
    if (!cursor_finished(&in) || manifest->generation == 0 ||
        !checkpoints_are_sound(manifest->checkpoints))
        return fail_damaged(err, artifact, "the manifest is malformed");
    TRY(buffer_check(&manifest->models, err));
    return buffer_check(&manifest->segments, err);
}

void layer_encode(const struct layer *layer, struct buffer *out)
{
    buffer_varint(out, layer->kind);
    buffer_varint(out, layer->rows);
    buffer_varint(out, layer->field);
    artifact_ref_encode(&layer->ref, out);
}

/* `before` is zeroed for the first. */
static bool may_follow(const struct layer *before, const struct layer *layer)
{
    if (before->kind == 0)
        return layer->kind == ARTIFACT_SEGMENT;
    if (before->kind == ARTIFACT_CODES)
        return layer->kind == ARTIFACT_CODES && layer->field > before->field;
    if (layer->kind == ARTIFACT_CODES)
        return true;
    if (!layer_is_of_column(layer))
        return layer->kind == ARTIFACT_MASK
                   ? before->kind == ARTIFACT_SEGMENT
                   : layer->kind == ARTIFACT_MASK_OVERLAY && !layer_is_of_column(before);
    return !layer_is_of_column(before) || layer->field > before->field ||
           (layer->field == before->field && layer->kind == ARTIFACT_COLUMN_OVERLAY);
}

varve_status layers_decode(const struct artifact *artifact, const struct manifest_segment *segment,
                           struct buffer *layers, varve_error *err)
{
    struct cursor in = cursor_over(artifact->payload);
    uint64_t rows = 0;
    uint64_t deleted_rows = 0;
    for (struct layer before = {0}; cursor_left(&in) > 0;) {
        struct layer layer;
        layer.kind = (enum artifact_kind)cursor_count(&in, UINT8_MAX);
        layer.rows = cursor_count(&in, segment->rows);
        layer.field = cursor_count(&in, MAX_FIELDS);
        layer.ref = artifact_ref_decode(&in);
        if (!may_follow(&before, &layer))
            cursor_fail(&in);
        rows += layer.kind == ARTIFACT_SEGMENT ? layer.rows : 0;
        deleted_rows += layer_is_of_mask(&layer) ? layer.rows : 0;
        BUFFER_PUSH(layers, layer);
        before = layer;
    }
    if (in.failed || rows == 0 || rows != segment->rows || deleted_rows != segment->deleted_rows)
        return fail_damaged(err, artifact, "a segment's list of layers is malformed");
    return buffer_check(layers, err);
}
