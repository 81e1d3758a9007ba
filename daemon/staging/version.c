#include "daemon/staging/version.h"

#include "io/format/order/order.h"
#include "io/format/overlay/lookup.h"
#include "io/format/text/chunks.h"
#include "io/format/vectors/vectors.h"

varve_status version_find(struct transaction *transaction, struct bytes key,
                          struct version *version, varve_error *err)
{
    uint64_t hash = key_hash(&transaction->writer->volume.directory.id, key);
    for (struct spill *spill = transaction->spills; spill; spill = spill->older) {
        *version = (struct version){.hash = hash, .spill = spill, .edits = &spill->edits};
        TRY(spill_find(spill, key, hash, &version->match, &version->number, err));
        if (version->match.found)
            return VARVE_OK;
    }
    struct live_key live;
    TRY(view_find_key(transaction->base, key, hash, &live, err));
    struct row_edits *edits = &transaction->edits[live.segment_number];
    bool found = live.state && !row_set_has(&edits->deleted, live.row);
    *version = (struct version){
        .match = {found, live.row, live.entry}, .hash = hash, .state = live.state, .edits = edits};
    if (found && transaction->prunes && !row_set_has(&edits->named, live.row))
        return row_set_add(&edits->named, live.row, live.state->entry.rows, err);
    return VARVE_OK;
}

varve_status version_delete(const struct version *version, varve_error *err)
{
    if (version->spill)
        return spill_delete(version->spill, version->match.row, err);
    return row_set_add(&version->edits->deleted, version->match.row, version->state->entry.rows,
                       err);
}

varve_status version_change(struct transaction *transaction, const struct version *version,
                            const struct field *field, const struct column_value *values,
                            size_t count, varve_error *err)
{
    if (transaction->change_bytes > MAX_STAGED_UPDATE_BYTES)
        return fail(
            err, VARVE_LIMIT,
            "one transaction's updates take more than the limit of %zu MiB; commit them in parts",
            MAX_STAGED_UPDATE_BYTES / MIB);
    transaction->changes_dense_column |= field->max_overlays == 0;
    return changes_add(&version->edits->changes, transaction->base->schema, field,
                       version->match.row, values, count, &transaction->change_bytes, err);
}

static const struct batch *batch_of(const struct version *version)
{
    return version->spill ? version->spill->batch : NULL;
}

/* For a version that is not in a batch. */
static const struct segment *segment_of(const struct version *version)
{
    return version->spill ? version->spill->segment : version->state->segment;
}

static varve_status read_unchanged(const struct version *version, const struct field *field,
                                   struct buffer *values, varve_error *err)
{
    if (batch_of(version)) {
        batch_field_values(batch_of(version), version->number, field, values);
        return buffer_check(values, err);
    }
    struct column_source source = version->spill ? column_source_of(segment_of(version), field)
                                                 : segment_state_column(version->state, field);
    return column_source_look_up(&source, version->match.row, values, err);
}

varve_status version_values(const struct version *version, const struct field *field,
                            struct buffer *values, bool *is_staged, varve_error *err)
{
    buffer_reset(values);
    bool found = false;
    TRY(changes_find(&version->edits->changes, field, version->match.row, values, &found, err));
    if (is_staged)
        *is_staged = found;
    return found ? VARVE_OK : read_unchanged(version, field, values, err);
}

varve_status version_is_soft_deleted(const struct transaction *transaction,
                                     const struct version *version, bool *is_so, varve_error *err)
{
    *is_so = false;
    if (transaction->soft_deleted_us == 0 && (version->spill || !version->state->has_soft_deletes))
        return VARVE_OK;
    SCOPED(buffer) times = {0};
    TRY(version_values(version, &transaction->base->schema->soft_delete, &times, NULL, err));
    *is_so = times.size > 0;
    return VARVE_OK;
}

/* A write stores what it concludes from the bytes below under a fresh checksum, so it checks their
 * pages first. */

static varve_status check_updates(const struct version *version, varve_error *err)
{
    const struct segment_state *state = version->state;
    for (uint32_t i = 0; i < state->overlay_count; i++)
        TRY(column_overlay_check(state->overlays[i], err));
    for (uint32_t i = 0; i < state->column_count; i++) {
        const struct section *updated =
            segment_state_column(state, state->columns[i].field).updated;
        if (updated)
            TRY(section_check(updated, bytes_at(updated->bytes.data + version->match.row / 8, 1),
                              err));
    }
    return VARVE_OK;
}

static varve_status check_vector_tables(const struct section *section, varve_error *err)
{
    return section_check(section, bytes_from(section->bytes, vectors_of(section)->value_bytes),
                         err);
}

static varve_status check_text_tables(const struct segment *segment, const struct section *section,
                                      varve_error *err)
{
    const struct section *order = segment_section(segment, section->field, REPRESENTATION_ORDER);
    if (order)
        TRY(section_check(order, order->bytes, err));
    struct bytes all = section->bytes;
    TRY(section_check(section, bytes_from(all, all.size - sizeof(struct text_footer)), err));
    all.size = (size_t)(text_section_of(section)->runs.data - all.data);
    return section_check(section, all, err);
}

varve_status version_has_content(const struct version *version, const struct key_entry *entry,
                                 bool *has_it, varve_error *err)
{
    struct bytes own = version->match.entry.content_hash;
    *has_it = false;
    if (!own.data || !entry->content_hash.data || !bytes_equal(own, entry->content_hash))
        return VARVE_OK;
    if (!version->spill)
        TRY(check_updates(version, err));
    if (!version->spill && (segment_state_lacks_fields(version->state) ||
                            segment_state_is_updated(version->state, version->match.row)))
        return VARVE_OK;
    bool is_changed = false;
    TRY(changes_touch_row(&version->edits->changes, version->match.row, &is_changed, err));
    *has_it = !is_changed;
    return VARVE_OK;
}

varve_status version_has_value(const struct version *version, const struct field *field,
                               bool *has_it, varve_error *err)
{
    if (batch_of(version)) {
        SCOPED(buffer) values = {0};
        TRY(read_unchanged(version, field, &values, err));
        *has_it = values.size > 0;
        return VARVE_OK;
    }
    const struct section *text = segment_section(segment_of(version), field, REPRESENTATION_TEXT);
    const struct section *vectors =
        segment_section(segment_of(version), field, REPRESENTATION_VECTORS);
    uint32_t row = version->match.row;
    *has_it = false;
    if (vectors) {
        TRY(check_vector_tables(vectors, err));
        *has_it = vectors_in_row(vectors_of(vectors), row) > 0;
    } else if (text) {
        TRY(check_text_tables(segment_of(version), text, err));
        *has_it = text_has_row(text, order_place(segment_order(segment_of(version), field), row));
    }
    return VARVE_OK;
}

varve_status version_stored(const struct version *version, struct document_reader *reader,
                            struct bytes *document, varve_error *err)
{
    if (batch_of(version)) {
        *document = batch_stored(batch_of(version), version->number);
        return VARVE_OK;
    }
    if (!version->spill) {
        TRY(check_updates(version, err));
        for (uint32_t i = 0; i < version->state->column_count; i++) {
            SCOPED(buffer) values = {0};
            /* Only for its checksums: what is patched in is about to be stored afresh. */
            TRY(read_unchanged(version, version->state->columns[i].field, &values, err));
        }
        return document_reader_get(reader, version->state, version->match.row, document, err);
    }
    /* The reader may hold a block of a spill that has since been merged away. */
    document_reader_reset(reader);
    return store_reader_get(&reader->store, segment_of(version)->store, version->match.row,
                            document, err);
}

static varve_status join_staged_vectors(const struct version *version, const struct field *field,
                                        struct arena *arena, struct bytes *vectors,
                                        varve_error *err)
{
    SCOPED(buffer) values = {0};
    TRY(read_unchanged(version, field, &values, err));
    SCOPED(buffer) joined = {0};
    for (size_t i = 0; i < BUFFER_COUNT(&values, struct column_value); i++)
        buffer_bytes(&joined, BUFFER_ITEMS(&values, struct column_value)[i].string);
    *vectors = arena_copy(arena, buffer_contents(&joined));
    return vectors->data ? buffer_check(&joined, err) : fail_memory(err);
}

varve_status version_vectors(const struct version *version, const struct field *field,
                             struct arena *arena, struct bytes *vectors, varve_error *err)
{
    if (batch_of(version))
        return join_staged_vectors(version, field, arena, vectors, err);
    *vectors = bytes_of("");
    const struct section *section =
        segment_section(segment_of(version), field, REPRESENTATION_VECTORS);
    if (!section)
        return VARVE_OK;
    TRY(check_vector_tables(section, err));
    *vectors = vectors_between(vectors_of(section), version->match.row, version->match.row + 1);
    return section_check(section, *vectors, err);
}
