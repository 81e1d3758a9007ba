#include "daemon/commit/fields.h"

#include "io/schema/parse.h"

varve_status writer_add_fields(struct writer *writer, const struct json *addition,
                               uint64_t *generation, varve_error *err)
{
    TRY(writer_settle(writer, err));
    LOCKED(&writer->publish_lock);
    AUTO(view) *head = writer_head(writer);
    AUTO(schema) *schema = NULL;
    TRY(schema_extend(head->schema, addition, &schema, err));

    SCOPED(buffer) payload = {0};
    SCOPED(buffer) artifact = {0};
    schema_encode(schema, &payload);
    struct artifact_ref ref =
        artifact_wrap(&artifact, &writer->volume.directory.id, ARTIFACT_SCHEMA, &payload);
    TRY(buffer_check(&artifact, err));
    *generation = head->generation;
    if (bytes_equal(buffer_contents(&payload), head->schema_artifact.payload))
        return VARVE_OK;

    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    edit_set_schema(&edit, &ref, buffer_contents(&artifact));
    edit.frees_files = true;
    TRY(writer_publish(writer, &edit, err));
    *generation = writer->journal.last.generation;
    /* The retention period may be shorter now. */
    writer_expect_expiry(writer, 0);
    return VARVE_OK;
}
