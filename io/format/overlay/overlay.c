#include "io/format/overlay/overlay.h"

varve_status column_overlay_open(const struct artifact *artifact, struct schema *schema,
                                 const struct layer *layer, uint32_t segment_rows,
                                 struct column_overlay **out, varve_error *err)
{
    struct cursor in = cursor_over(artifact->payload);
    struct overlay_footer footer;
    struct cursor end = cursor_over(cursor_tail(&in, sizeof footer));
    cursor_copy(&end, &footer, sizeof footer);
    struct row_list rows = row_list_take(&in, footer.count, segment_rows);
    const struct field *field = schema_field(schema, footer.field);
    if (in.failed || footer.field != layer->field || footer.count != layer->rows ||
        footer.segment_rows != segment_rows || !field || !field_takes_overlays(schema, field))
        return fail_damaged(err, artifact, "an overlay does not fit its segment or the schema");

    AUTO(column_overlay) *overlay = malloc(sizeof *overlay);
    if (!overlay)
        return fail_memory(err);
    *overlay = (struct column_overlay){.refs = 1, .schema = schema_ref(schema), .rows = rows};
    artifact_copy(&overlay->artifact, artifact);
    overlay->values = (struct section){.representation = REPRESENTATION_COLUMN,
                                       .field = field,
                                       .rows = footer.count,
                                       .bytes = cursor_rest(&in),
                                       .artifact = &overlay->artifact,
                                       .decoded = &overlay->column};
    if (!column_open(&overlay->values) || overlay->column.shared.count > 0)
        return fail_section(err, &overlay->values);
    *out = TAKE(overlay);
    return VARVE_OK;
}

void column_overlay_unref(struct column_overlay *overlay)
{
    if (!overlay || atomic_fetch_sub(&overlay->refs, 1) > 1)
        return;
    artifact_clear(&overlay->artifact);
    schema_unref(overlay->schema);
    free(overlay);
}

varve_status column_overlay_mark_rows(const struct column_overlay *overlay, uint64_t *bitmap,
                                      varve_error *err)
{
    struct row_list_cursor rows = row_list_start(&overlay->rows);
    for (; rows.row != NO_MORE_ROWS; row_list_next(&rows))
        bitmap_set(bitmap, rows.row);
    return rows.damaged ? fail_section(err, &overlay->values) : VARVE_OK;
}

varve_status column_overlay_check(struct column_overlay *overlay, varve_error *err)
{
    if (!atomic_load(&overlay->has_passed_checksums))
        TRY(artifact_verify(&overlay->artifact, err));
    atomic_store(&overlay->has_passed_checksums, true);
    return VARVE_OK;
}

varve_status column_overlay_verify(const struct column_overlay *overlay, varve_error *err)
{
    TRY(artifact_verify(&overlay->artifact, err));
    if (!row_list_is_sound(&overlay->rows))
        return fail_section(err, &overlay->values);
    return column_representation.verify(&overlay->values, NULL, err);
}
