#include "io/format/codes/build.h"

#include "io/format/codes/encoder.h"
#include "io/format/codes/writer.h"
#include "io/format/model/points.h"
#include "io/format/segment/build.h"

#define VECTORS_AT_ONCE 256
#define FETCH_AHEAD 4

struct code_build {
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

static void code_build_clear(struct code_build *build)
{
    code_encoder_clear(&build->encoder);
    codes_writer_clear(&build->writer);
    arena_clear(&build->arena);
}

/* Each of the two passes counts for half. */
static varve_status advance(const struct code_build *build, uint32_t count, varve_error *err)
{
    return progress_advance(build->progress, count * build->vectors->vector_bytes / 2, err);
}

static varve_status assign_leaves(struct code_build *build, varve_error *err)
{
    const struct model *model = build->model;
    size_t total = build->vectors->count;
    int8_t *memory =
        arena_alloc(&build->arena, LESSER(total, VECTORS_AT_ONCE) * point_bytes(model));
    if (!memory)
        return fail_memory(err);
    for (size_t start = 0; start < total; start += VECTORS_AT_ONCE) {
        struct narrowed points[VECTORS_AT_ONCE];
        uint32_t count = (uint32_t)LESSER(total - start, VECTORS_AT_ONCE);
        for (uint32_t i = 0; i < count; i++)
            points[i] = point_from_stored(model, vectors_at(build->vectors, (uint32_t)start + i),
                                          build->encoder.residual, memory + i * point_bytes(model));
        points_assign(model, model->leaves, points, count, build->leaves + start);
        if (model->header.copies > 1)
            TRY(points_assign_again(model, points, build->leaves + start, count,
                                    build->leaves + total + start, err));
        TRY(advance(build, count, err));
    }
    return VARVE_OK;
}

static varve_status sort_by_leaf(struct code_build *build, varve_error *err)
{
    uint32_t leaf_count = build->model->header.leaves;
    uint32_t *starts = arena_zeroed(&build->arena, (leaf_count + 1) * sizeof *starts);
    if (!starts)
        return fail_memory(err);
    for (uint32_t number = 0; number < build->entry_count; number++)
        starts[build->leaves[number] + 1]++;
    for (uint32_t leaf = 1; leaf < leaf_count; leaf++)
        starts[leaf] += starts[leaf - 1];
    for (uint32_t number = 0; number < build->entry_count; number++)
        build->order[starts[build->leaves[number]]++] = number;
    return VARVE_OK;
}

static uint32_t vector_of(const struct code_build *build, uint32_t entry)
{
    return entry < build->vectors->count ? entry : entry - build->vectors->count;
}

static void fetch_ahead(const struct code_build *build, size_t place)
{
    const struct vectors *vectors = build->vectors;
    uint32_t number = build->order[LESSER(place + FETCH_AHEAD, build->entry_count - 1)];
    __builtin_prefetch(&build->leaves[number]);
    for (size_t offset = 0; offset < vectors->vector_bytes; offset += CACHE_LINE_BYTES)
        prefetch_past(vectors_at(vectors, vector_of(build, number)), offset);
}

static bool is_stray(const struct model_header *header, struct distances distances)
{
    return distances.from_centroid > header->usual_distance ||
           distances.from_origin < header->least_length;
}

static varve_status write_runs(struct code_build *build, varve_error *err)
{
    const struct vectors *vectors = build->vectors;
    uint32_t leaf = 0;
    for (uint32_t place = 0; place < build->entry_count; place++) {
        uint32_t number = build->order[place];
        if (place == 0 || build->leaves[number] != leaf) {
            TRY(codes_writer_end_leaf(&build->writer, leaf, err));
            leaf = build->leaves[number];
            code_encoder_enter_leaf(&build->encoder, leaf);
        }
        fetch_ahead(build, place);
        uint32_t *entry = codes_writer_entry(&build->writer);
        entry[ENTRY_LABEL] = vectors_row_of(vectors, vector_of(build, number));
        struct distances distances = code_encoder_encode(
            &build->encoder, vectors_at(vectors, vector_of(build, number)), entry);
        build->writer.footer.strays +=
            number < vectors->count && is_stray(&build->model->header, distances);
        TRY(codes_writer_add(&build->writer, err));
        if (place % VECTORS_AT_ONCE == VECTORS_AT_ONCE - 1)
            TRY(advance(build, VECTORS_AT_ONCE / build->model->header.copies, err));
    }
    TRY(codes_writer_end_leaf(&build->writer, leaf, err));
    return codes_writer_finish(&build->writer, err);
}

varve_status codes_write(const struct model *model, const struct vectors *vectors,
                         const struct progress *progress, struct sink *sink, varve_error *err)
{
    SCOPED(code_build) build = {.model = model, .vectors = vectors, .progress = progress};
    build.entry_count = vectors->count * model->header.copies;
    build.leaves = arena_zeroed(&build.arena, build.entry_count * sizeof(uint32_t));
    build.order = ARENA_ARRAY(&build.arena, uint32_t, build.entry_count);
    if (!build.leaves || !build.order)
        return fail_memory(err);
    struct codes_footer footer = {
        .fingerprint = model->fingerprint,
        .model_leaves = model->header.leaves,
        .entry_words = model_entry_words(model),
        .field = model->field,
        .rows = vectors->rows,
    };
    TRY(code_encoder_open(&build.encoder, model, err));
    TRY(codes_writer_open(&build.writer, footer, sink, err));
    if (model->header.leaves > 1)
        TRY(assign_leaves(&build, err));
    TRY(sort_by_leaf(&build, err));
    return write_runs(&build, err);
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
