#include "tests/fuzz/forge.h"

#include "compaction/carry_over.h"
#include "io/base/hash.h"
#include "io/format/store/writer.h"

/* Above any file of the sample. */
#define FIRST_NUMBER 1000
#define MOST_FORGED 32

static struct mapping *forged[MOST_FORGED];
static size_t forged_count;
static struct arena copies;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names.
__typeof__(mapping_open) __wrap_mapping_open, __real_mapping_open;

varve_status __wrap_mapping_open(const struct directory *directory, struct file_id file,
                                 struct mapping **mapping, varve_error *err)
{
    uint64_t place = file.number - FIRST_NUMBER;
    if (place >= forged_count || forged[place]->file.kind != file.kind)
        return __real_mapping_open(directory, file, mapping, err);
    *mapping = mapping_ref(forged[place]);
    return VARVE_OK;
}
// NOLINTEND(bugprone-reserved-identifier)

void forge_reset(void)
{
    while (forged_count > 0) {
        struct mapping *mapping = forged[--forged_count];
        INSIST(mapping->refs == 1, "a reference to a mapping was never given back");
        free((uint8_t *)mapping->bytes.data - ARTIFACT_ALIGNMENT);
        free(mapping);
    }
    arena_reset(&copies);
}

/* It seems to lie in a journal, where nothing looks for its file. Only a model may not. */
static struct artifact_ref place(struct bytes whole, struct artifact_ref ref, bool has_own_file)
{
    static const char path[] = "forged";
    ref.file = FIRST_NUMBER + forged_count;
    ref.offset = has_own_file ? 0 : ARTIFACT_ALIGNMENT;
    struct mapping *mapping = calloc(1, sizeof *mapping + sizeof path);
    /* It must not begin on a page, or releasing a mapping's pages would clear it. */
    uint8_t *memory = calloc(1, ARTIFACT_ALIGNMENT + ref.offset + whole.size);
    INSIST(mapping && memory && forged_count < MOST_FORGED, "no room for an artifact");
    memcpy(memory + ARTIFACT_ALIGNMENT + ref.offset, whole.data, whole.size);
    mapping->refs = 1;
    mapping->file = artifact_file(&ref);
    mapping->bytes = bytes_at(memory + ARTIFACT_ALIGNMENT, ref.offset + whole.size);
    memcpy(mapping->path, path, sizeof path);
    forged[forged_count++] = mapping;
    return ref;
}

static struct artifact_ref wrap(enum artifact_kind kind, struct bytes payload)
{
    SCOPED(buffer) whole = {0};
    struct buffer borrowed = {.data = (uint8_t *)payload.data, .size = payload.size};
    struct artifact_ref ref = artifact_wrap(&whole, &sample_directory()->id, kind, &borrowed);
    return place(buffer_contents(&whole), ref, kind == ARTIFACT_MODEL);
}

static bool is_forged(const struct forgery *forgery, const struct artifact_ref *ref)
{
    return artifact_ref_equal(&forgery->part.artifact->ref, ref);
}

static struct artifact_ref forge_payload(const struct forgery *forgery, enum artifact_kind kind,
                                         const struct artifact_ref *ref)
{
    return is_forged(forgery, ref) ? wrap(kind, forgery->bytes) : *ref;
}

static bool keeps(const struct forgery *forgery, uint32_t number)
{
    const struct schema *schema = sample_view()->schema;
    const struct field *field = forgery->part.field;
    return !field || number == field->number || number == schema->key ||
           bytes_equal(field->chunks_of, schema_field(schema, number)->name);
}

static void write_store(const struct forgery *forgery, struct buffer *out)
{
    const struct section *store = forgery->part.section;
    SCOPED(sink) sink = {0};
    SCOPED(store_reader) reader = {0};
    SCOPED(store_writer) writer = store_writer_to(&sink);
    for (uint32_t row = 0; row < store->rows; row++) {
        struct bytes document = forgery->bytes;
        if (row != forgery->rows % store->rows)
            SUCCEED(store_reader_get(&reader, store, row, &document, &last_error));
        SUCCEED(store_writer_add(&writer, document, &last_error));
    }
    SUCCEED(store_writer_flush(&writer, &last_error));
    SUCCEED(row_blocks_writer_finish(&writer.blocks, &last_error));
    buffer_concat(out, &sink.buffer);
}

static void write_section(const struct forgery *forgery, const struct section *section,
                          struct buffer *out, struct section_entry *entry)
{
    buffer_zeros(out, round_up(out->size, ARTIFACT_ALIGNMENT) - out->size);
    *entry = (struct section_entry){section->field->number, section->representation, out->size, 0};
    if (section != forgery->part.section)
        buffer_bytes(out, section->bytes);
    else if (forgery->part.form == PART_DOCUMENT)
        write_store(forgery, out);
    else
        buffer_bytes(out, forgery->bytes);
    entry->size = out->size - entry->offset;
}

/* The forged section goes last, near the end of the allocation. */
static void write_sections(const struct forgery *forgery, const struct segment *segment,
                           struct buffer *out, struct buffer *directory)
{
    size_t forged_at = SIZE_MAX;
    for (uint32_t i = 0; i < segment->section_count; i++) {
        const struct section *section = &segment->sections[i];
        struct section_entry entry = {0};
        if (section == forgery->part.section)
            forged_at = BUFFER_COUNT(directory, struct section_entry);
        else if (keeps(forgery, section->field->number))
            write_section(forgery, section, out, &entry);
        else
            continue;
        BUFFER_PUSH(directory, entry);
    }
    if (forged_at != SIZE_MAX)
        write_section(forgery, forgery->part.section, out,
                      BUFFER_ITEMS(directory, struct section_entry) + forged_at);
    uint32_t count = (uint32_t)BUFFER_COUNT(directory, struct section_entry);
    buffer_u32(directory, segment->rows);
    buffer_u32(directory, count);
}

static struct bytes directory_of(const struct artifact *artifact)
{
    struct cursor in = cursor_over(artifact->payload);
    struct segment_footer footer;
    memcpy(&footer, artifact->payload.data + artifact->payload.size - sizeof footer, sizeof footer);
    cursor_tail(&in, sizeof footer.checksum);
    return cursor_tail(&in, footer.section_count * sizeof(struct section_entry) +
                                offsetof(struct segment_footer, checksum));
}

static struct artifact_ref forge_segment(const struct forgery *forgery, enum artifact_kind kind,
                                         const struct segment *segment)
{
    const struct artifact *artifact = &segment->artifact;
    bool is_changed = is_forged(forgery, &artifact->ref);
    if (!is_changed && (kind == ARTIFACT_COLUMN || !forgery->part.field))
        return artifact->ref;
    SCOPED(buffer) payload = {0};
    SCOPED(buffer) directory = {0};
    if (is_changed && forgery->part.form == PART_DIRECTORY) {
        buffer_append(&payload, artifact->payload.data,
                      (size_t)(directory_of(artifact).data - artifact->payload.data));
        buffer_bytes(&directory, forgery->bytes);
    } else {
        write_sections(forgery, segment, &payload, &directory);
    }
    buffer_concat(&payload, &directory);
    buffer_u64(&payload, hash_bytes(buffer_contents(&directory), 0));
    return wrap(kind, buffer_contents(&payload));
}

static struct layer forge_layer(const struct forgery *forgery, const struct segment_state *state,
                                struct layer layer)
{
    if (layer.kind == ARTIFACT_SEGMENT) {
        layer.ref = forge_segment(forgery, layer.kind, state->segment);
    } else if (layer.kind == ARTIFACT_COLUMN) {
        layer.ref =
            forge_segment(forgery, layer.kind, segment_state_stack(state, layer.field)->folded);
    } else if (is_forged(forgery, &layer.ref)) {
        layer.ref = wrap(layer.kind, forgery->bytes);
        layer.rows = forgery->rows;
    }
    return layer;
}

static struct manifest_segment forge_entry(const struct forgery *forgery,
                                           const struct segment_state *state)
{
    struct manifest_segment entry = state->entry;
    if (is_forged(forgery, &entry.layers)) {
        entry.layers = wrap(ARTIFACT_LAYERS, forgery->bytes);
        return entry;
    }
    SCOPED(buffer) list = {0};
    entry.deleted_rows = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&state->layer_list, struct layer); i++) {
        struct layer layer = BUFFER_ITEMS(&state->layer_list, struct layer)[i];
        if ((layer_is_of_column(&layer) || layer.kind == ARTIFACT_CODES) &&
            !keeps(forgery, layer.field))
            continue;
        layer = forge_layer(forgery, state, layer);
        entry.deleted_rows += layer_is_of_mask(&layer) ? layer.rows : 0;
        layer_encode(&layer, &list);
    }
    entry.layers = wrap(ARTIFACT_LAYERS, buffer_contents(&list));
    return entry;
}

static varve_status open_manifest(struct bytes payload, const struct view *previous,
                                  struct view **view)
{
    struct artifact_ref ref = wrap(ARTIFACT_MANIFEST, payload);
    return view_open(sample_directory(), sample_view()->generation, &ref, previous, view,
                     &last_error);
}

static varve_status encode_and_open(const struct manifest *manifest, const struct view *previous,
                                    struct view **view)
{
    SCOPED(buffer) payload = {0};
    manifest_encode(manifest, &payload);
    return open_manifest(buffer_contents(&payload), previous, view);
}

varve_status forge_view(const struct forgery *forgery, struct view **view)
{
    const struct view *sample = sample_view();
    const struct view *previous = forgery->is_first ? NULL : sample;
    if (is_forged(forgery, &sample->manifest.ref))
        return open_manifest(forgery->bytes, previous, view);
    SCOPED(manifest) manifest = {0};
    SUCCEED(manifest_decode(&sample->manifest, &manifest, &last_error));
    manifest.schema = forge_payload(forgery, ARTIFACT_SCHEMA, &manifest.schema);
    struct manifest_model *models = BUFFER_ITEMS(&manifest.models, struct manifest_model);
    for (size_t i = 0; i < BUFFER_COUNT(&manifest.models, struct manifest_model); i++)
        models[i].ref = forge_payload(forgery, ARTIFACT_MODEL, &models[i].ref);
    struct manifest_segment *entries = BUFFER_ITEMS(&manifest.segments, struct manifest_segment);
    for (uint32_t i = 0; i < sample->segment_count; i++)
        entries[i] = forge_entry(forgery, sample->segments[i]);
    return encode_and_open(&manifest, previous, view);
}

varve_status forge_rewritten(const struct view *before, const struct rewrite *rewrite,
                             struct view **view)
{
    SCOPED(buffer) dead_rows = {0};
    for (uint32_t i = 0; i < rewrite->input_count; i++)
        carry_over_deletes(&rewrite->inputs[i], rewrite->inputs[i].live, &dead_rows);
    struct manifest_segment entry = {.id = FIRST_NUMBER,
                                     .rows = rewrite->rows,
                                     .deleted_rows = (uint32_t)BUFFER_COUNT(&dead_rows, uint32_t)};
    SCOPED(buffer) list = {0};
    const struct draft *draft = &rewrite->draft;
    struct artifact_ref data =
        draft->ref.file > 0 ? draft->ref : place(buffer_contents(&draft->bytes), draft->ref, false);
    layer_encode(&(struct layer){ARTIFACT_SEGMENT, entry.rows, data, before->schema->field_count},
                 &list);
    if (entry.deleted_rows > 0) {
        SCOPED(buffer) mask = {0};
        mask_overlay_encode(BUFFER_ITEMS(&dead_rows, uint32_t), entry.deleted_rows, entry.rows,
                            &mask);
        struct artifact_ref ref = wrap(ARTIFACT_MASK_OVERLAY, buffer_contents(&mask));
        layer_encode(&(struct layer){ARTIFACT_MASK_OVERLAY, entry.deleted_rows, ref, 0}, &list);
    }
    entry.layers = wrap(ARTIFACT_LAYERS, buffer_contents(&list));

    SCOPED(manifest) manifest = {0};
    SUCCEED(manifest_decode(&before->manifest, &manifest, &last_error));
    buffer_reset(&manifest.segments);
    BUFFER_PUSH(&manifest.segments, entry);
    return encode_and_open(&manifest, before, view);
}

static uint32_t rows_of_layer(const struct artifact_ref *ref)
{
    const struct view *sample = sample_view();
    for (uint32_t i = 0; i < sample->segment_count; i++) {
        const struct buffer *list = &sample->segments[i]->layer_list;
        const struct layer *layers = BUFFER_ITEMS(list, struct layer);
        for (size_t number = 0; number < BUFFER_COUNT(list, struct layer); number++)
            if (artifact_ref_equal(&layers[number].ref, ref))
                return layers[number].rows;
    }
    return 0;
}

struct forgery forgery_unchanged(const struct part *part)
{
    struct forgery forgery = {.part = *part};
    if (part->form == PART_PAYLOAD) {
        forgery.bytes = part->artifact->payload;
        forgery.rows = rows_of_layer(&part->artifact->ref);
    } else if (part->form == PART_DOCUMENT) {
        SCOPED(store_reader) reader = {0};
        SUCCEED(store_reader_get(&reader, part->section, 0, &forgery.bytes, &last_error));
        forgery.bytes = arena_copy(&copies, forgery.bytes);
    } else {
        forgery.bytes = part->section ? part->section->bytes : directory_of(part->artifact);
    }
    return forgery;
}
