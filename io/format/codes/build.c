#include "io/format/codes/build.h"

#include "io/format/codes/encoder.h"
#include "io/format/codes/writer.h"
#include "io/format/model/points.h"
#include "io/format/segment/build.h"

#define VECTORS_AT_ONCE 256
#define FETCH_AHEAD 4

struct encoding {
    const struct model *model;
    const struct vectors *vectors;
    const struct progress *progress;
    /* Entries are numbered as the vectors are, and their second copies follow. These are the leaf
     * of each, and their numbers in order of leaf. */
    uint32_t entry_count;
    uint32_t *leaves;
    uint32_t *order;
    struct code_encoder encoder;
    struct codes_writer writer;
    struct arena arena;
};

static void encoding_clear(struct encoding *encoding)
{
    code_encoder_clear(&encoding->encoder);
    codes_writer_clear(&encoding->writer);
    arena_clear(&encoding->arena);
}

/* Each of the two passes counts for half. */
static varve_status advance(const struct encoding *encoding, uint32_t count, varve_error *err)
{
    return progress_advance(encoding->progress, count * encoding->vectors->vector_bytes / 2, err);
}

static varve_status assign_leaves(struct encoding *encoding, varve_error *err)
{
    const struct model *model = encoding->model;
    size_t total = encoding->vectors->count;
    int8_t *memory =
        arena_alloc(&encoding->arena, LESSER(total, VECTORS_AT_ONCE) * point_bytes(model));
    if (!memory)
        return fail_memory(err);
    for (size_t start = 0; start < total; start += VECTORS_AT_ONCE) {
        struct narrowed points[VECTORS_AT_ONCE];
        uint32_t count = (uint32_t)LESSER(total - start, VECTORS_AT_ONCE);
        for (uint32_t i = 0; i < count; i++)
            points[i] =
                point_from_stored(model, vectors_at(encoding->vectors, (uint32_t)start + i),
                                  encoding->encoder.residual, memory + i * point_bytes(model));
        points_assign(model, model->leaves, points, count, encoding->leaves + start);
        if (model->header.copies > 1)
            TRY(points_assign_again(model, points, encoding->leaves + start, count,
                                    encoding->leaves + total + start, err));
        TRY(advance(encoding, count, err));
    }
    return VARVE_OK;
}

static varve_status sort_by_leaf(struct encoding *encoding, varve_error *err)
{
    uint32_t leaf_count = encoding->model->header.leaves;
    uint32_t *starts = arena_zeroed(&encoding->arena, (leaf_count + 1) * sizeof *starts);
    if (!starts)
        return fail_memory(err);
    for (uint32_t number = 0; number < encoding->entry_count; number++)
        starts[encoding->leaves[number] + 1]++;
    for (uint32_t leaf = 1; leaf < leaf_count; leaf++)
        starts[leaf] += starts[leaf - 1];
    for (uint32_t number = 0; number < encoding->entry_count; number++)
        encoding->order[starts[encoding->leaves[number]]++] = number;
    return VARVE_OK;
}

static uint32_t vector_of(const struct encoding *encoding, uint32_t entry)
{
    return entry < encoding->vectors->count ? entry : entry - encoding->vectors->count;
}

static void fetch_ahead(const struct encoding *encoding, size_t place)
{
    const struct vectors *vectors = encoding->vectors;
    uint32_t number = encoding->order[LESSER(place + FETCH_AHEAD, encoding->entry_count - 1)];
    __builtin_prefetch(&encoding->leaves[number]);
    for (size_t offset = 0; offset < vectors->vector_bytes; offset += CACHE_LINE_BYTES)
        prefetch_past(vectors_at(vectors, vector_of(encoding, number)), offset);
}

static varve_status write_runs(struct encoding *encoding, varve_error *err)
{
    const struct vectors *vectors = encoding->vectors;
    uint32_t leaf = 0;
    for (uint32_t place = 0; place < encoding->entry_count; place++) {
        uint32_t number = encoding->order[place];
        if (place == 0 || encoding->leaves[number] != leaf) {
            TRY(codes_writer_end_leaf(&encoding->writer, leaf, err));
            leaf = encoding->leaves[number];
            code_encoder_enter_leaf(&encoding->encoder, leaf);
        }
        fetch_ahead(encoding, place);
        uint32_t *entry = codes_writer_entry(&encoding->writer);
        entry[ENTRY_LABEL] = vectors_row_of(vectors, vector_of(encoding, number));
        float distance = code_encoder_encode(
            &encoding->encoder, vectors_at(vectors, vector_of(encoding, number)), entry);
        encoding->writer.footer.strays +=
            number < vectors->count && distance > encoding->model->header.usual_distance;
        TRY(codes_writer_add(&encoding->writer, err));
        if (place % VECTORS_AT_ONCE == VECTORS_AT_ONCE - 1)
            TRY(advance(encoding, VECTORS_AT_ONCE / encoding->model->header.copies, err));
    }
    TRY(codes_writer_end_leaf(&encoding->writer, leaf, err));
    return codes_writer_finish(&encoding->writer, err);
}

varve_status codes_write(const struct model *model, const struct vectors *vectors,
                         const struct progress *progress, struct sink *sink, varve_error *err)
{
    SCOPED(encoding) encoding = {.model = model, .vectors = vectors, .progress = progress};
    encoding.entry_count = vectors->count * model->header.copies;
    encoding.leaves = arena_zeroed(&encoding.arena, encoding.entry_count * sizeof(uint32_t));
    encoding.order = ARENA_ARRAY(&encoding.arena, uint32_t, encoding.entry_count);
    if (!encoding.leaves || !encoding.order)
        return fail_memory(err);
    struct codes_footer footer = {
        .fingerprint = model->fingerprint,
        .model_leaves = model->header.leaves,
        .entry_words = model_entry_words(model),
        .field = model->field,
        .rows = vectors->rows,
    };
    TRY(code_encoder_open(&encoding.encoder, model, err));
    TRY(codes_writer_open(&encoding.writer, footer, sink, err));
    if (model->header.leaves > 1)
        TRY(assign_leaves(&encoding, err));
    TRY(sort_by_leaf(&encoding, err));
    return write_runs(&encoding, err);
}

varve_status codes_build(const struct batch *batch, const struct field *field, struct sink *sink,
                         varve_error *err)
{
    const struct model *model = models_find(batch->models, field->number);
    if (!model)
        return VARVE_OK;
    /* Building the vectors a second time is only a copy, and keeps the two builders apart. */
    SCOPED(sink) flat = {0};
    TRY(vectors_build(batch, field, &flat, err));
    struct vectors vectors;
    if (!vectors_decode(buffer_contents(&flat.buffer), field, batch->rows, &vectors))
        return VARVE_OK;
    return codes_write(model, &vectors, &(struct progress){0}, sink, err);
}
