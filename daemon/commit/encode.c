/* Lays an edit out as a journal record: its new artifacts, the lists of layers that changed, and
 * last the manifest. */
#include "daemon/commit/edit.h"
#include "io/base/clock.h"

struct encoding {
    const struct index_id *index;
    struct record_place place;
    struct buffer *record;
};

static void pad(struct buffer *record, size_t alignment)
{
    buffer_zeros(record, round_up(record->size, alignment) - record->size);
}

/* Gives the reference of an artifact that ends the record its place. */
static struct artifact_ref placed(const struct encoding *encoding, struct artifact_ref ref)
{
    ref.file = encoding->place.journal;
    ref.offset = encoding->place.offset + encoding->record->size - ref.size;
    pad(encoding->record, ARTIFACT_ALIGNMENT);
    return ref;
}

static struct layer add_layer(const struct encoding *encoding, struct edit_layer layer)
{
    if (layer.pending.size > 0) {
        buffer_bytes(encoding->record, layer.pending);
        layer.layer.ref = placed(encoding, layer.layer.ref);
    }
    return layer.layer;
}

static struct artifact_ref add_payload(const struct encoding *encoding, enum artifact_kind kind,
                                       const struct buffer *payload)
{
    return placed(encoding, artifact_wrap(encoding->record, encoding->index, kind, payload));
}

static struct manifest_segment add_segment(const struct encoding *encoding,
                                           const struct edit_segment *segment)
{
    struct manifest_segment entry = segment->entry;
    if (segment->layers.size == 0)
        return entry;
    SCOPED(buffer) list = {.failed = segment->layers.failed};
    for (size_t i = 0; i < BUFFER_COUNT(&segment->layers, struct edit_layer); i++) {
        struct layer layer =
            add_layer(encoding, BUFFER_ITEMS(&segment->layers, struct edit_layer)[i]);
        layer_encode(&layer, &list);
    }
    entry.layers = add_payload(encoding, ARTIFACT_LAYERS, &list);
    return entry;
}

varve_status edit_encode(const struct edit *edit, struct record_place place, struct buffer *record,
                         varve_error *err)
{
    if (edit->failed || edit->segments.failed || edit->drafts.failed)
        return fail_memory(err);
    struct encoding encoding = {&edit->volume->directory.id, place, record};
    buffer_reset(record);
    buffer_zeros(record, sizeof(struct record_header));
    SCOPED(manifest) manifest = {.generation = place.generation,
                                 .time_us = wall_clock_us(),
                                 .next_number = atomic_load(&edit->volume->next_number),
                                 .checkpoints = edit->checkpoints};
    buffer_concat(&manifest.models, &edit->models);
    struct edit_layer schema = edit->schema;
    if (place.offset == 0)
        schema.pending = edit->schema_bytes;
    manifest.schema = add_layer(&encoding, schema).ref;
    for (size_t i = 0; i < BUFFER_COUNT(&edit->segments, struct edit_segment); i++) {
        struct manifest_segment entry =
            add_segment(&encoding, &BUFFER_ITEMS(&edit->segments, struct edit_segment)[i]);
        BUFFER_PUSH(&manifest.segments, entry);
    }
    SCOPED(buffer) payload = {0};
    manifest_encode(&manifest, &payload);
    struct record_header header = {
        .kind = RECORD_COMMIT,
        .index = *encoding.index,
        .journal = place.journal,
        .offset = place.offset,
        .generation = place.generation,
        .manifest = add_payload(&encoding, ARTIFACT_MANIFEST, &payload),
    };
    return record_finish(record, header, err);
}
