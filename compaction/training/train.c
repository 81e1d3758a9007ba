#include "compaction/training/train.h"

#include "compaction/training/calibrate.h"
#include "compaction/training/codebooks.h"

#include <inttypes.h>
#include <math.h>

/* Unless the schema says otherwise, there are this many leaves for the root of the vectors'
 * number. */
#define LEAVES_EACH_ROOT 3
#define FEWEST_POINTS_EACH_LEAF 16
#define POINTS_EACH_LEAF 128
/* One vector in so many is held out as a query, up to a limit. */
#define QUERY_ONE_IN 8
#define MOST_QUERIES 320
#define MOST_QUERY_BYTES (8 * MIB)
#define ORIGIN_VECTORS 127
#define SUBSPACE_DIMS 2

struct trainer {
    const struct training_task *task;
    struct model model;
    /* The vectors that are clustered, and then those that are held out. */
    const uint8_t **sample;
    uint32_t query_count;
    struct clustering leaves;
    struct clustering branches;
    float *values;
    struct arena arena;
};

static void trainer_clear(struct trainer *trainer)
{
    clustering_clear(&trainer->leaves);
    clustering_clear(&trainer->branches);
    arena_clear(&trainer->arena);
}

/* Half of the budget goes to the points, and half to the leaves. */
static varve_status choose_sizes(struct trainer *trainer, uint64_t total, varve_error *err)
{
    const struct model *model = &trainer->model;
    const struct training_task *task = trainer->task;
    uint64_t each_point =
        point_bytes(model) + sizeof(struct narrowed) + sizeof(void *) + sizeof(uint32_t);
    uint64_t each_leaf = model->width * sizeof(float) + 4 * each_point;
    uint64_t most_points = task->budget_bytes / 2 / each_point;
    uint64_t most_leaves = LESSER(task->budget_bytes / 2 / each_leaf, MAX_MODEL_LEAVES);
    uint64_t leaves = model->type.leaves;
    if (leaves == 0) {
        leaves = LESSER((uint64_t)(LEAVES_EACH_ROOT * sqrt((double)total)), most_leaves);
        leaves = LESSER(leaves, LESSER(total, most_points) / FEWEST_POINTS_EACH_LEAF);
        leaves = GREATER(leaves, 1);
    }
    if (leaves > most_leaves)
        return fail(err, VARVE_LIMIT,
                    "field %s: training %" PRIu64
                    " leaves needs a memory budget of at least %" PRIu64 " MiB",
                    QUOTED(task->field->name), leaves, divide_up(2 * leaves * each_leaf, MIB));
    uint64_t most_queries = LESSER(MOST_QUERY_BYTES / (model->width * sizeof(float)), MOST_QUERIES);
    trainer->query_count = (uint32_t)LESSER(total / QUERY_ONE_IN, most_queries);
    uint64_t points =
        LESSER(total - trainer->query_count, LESSER(leaves * POINTS_EACH_LEAF, most_points));
    trainer->leaves.point_count = (uint32_t)points;
    trainer->leaves.wanted = (uint32_t)LESSER(leaves, points);
    return VARVE_OK;
}

static int compare_floats(const void *a, const void *b)
{
    return ORDER(*(const float *)a, *(const float *)b);
}

/* Points are rounded to a few bits, so they must lie about zero. A median is not dragged away by a
 * stray vector, as a mean would be. */
static varve_status find_origin(struct trainer *trainer, varve_error *err)
{
    struct model *model = &trainer->model;
    size_t count = LESSER(trainer->leaves.point_count, ORIGIN_VECTORS);
    AUTO_FREE float *columns = malloc(sizeof(float) * ORIGIN_VECTORS * model->width);
    float *origin = ARENA_ARRAY(&trainer->arena, float, model->width);
    if (!columns || !origin)
        return fail_memory(err);
    for (size_t number = 0; number < count; number++) {
        model_point_of(model, trainer->sample[number], trainer->values);
        for (size_t i = 0; i < model->width; i++)
            columns[i * count + number] = trainer->values[i];
    }
    for (size_t i = 0; i < model->width; i++) {
        qsort(columns + i * count, count, sizeof *columns, compare_floats);
        origin[i] = columns[i * count + count / 2];
    }
    model->origin = origin;
    return VARVE_OK;
}

static varve_status find_leaves(struct trainer *trainer, varve_error *err)
{
    const struct model *model = &trainer->model;
    struct clustering *leaves = &trainer->leaves;
    struct narrowed *points = ARENA_ARRAY(&trainer->arena, struct narrowed, leaves->point_count);
    int8_t *memory = arena_alloc(&trainer->arena, leaves->point_count * point_bytes(model));
    if (!points || !memory)
        return fail_memory(err);
    for (size_t i = 0; i < leaves->point_count; i++)
        points[i] = point_from_stored(model, trainer->sample[i], trainer->values,
                                      memory + i * point_bytes(model));
    leaves->model = model;
    leaves->points = points;
    leaves->progress = trainer->task->progress;
    leaves->bytes_each =
        (double)trainer->task->progress_bytes / KMEANS_ROUNDS / leaves->point_count;
    return clustering_run(leaves, err);
}

/* The tree grows from the bottom: the leaves' centroids are clustered in their turn. */
static varve_status find_branches(struct trainer *trainer, varve_error *err)
{
    const struct model *model = &trainer->model;
    struct run leaves = trainer->leaves.centroids;
    struct narrowed *points = ARENA_ARRAY(&trainer->arena, struct narrowed, leaves.count);
    int8_t *memory = arena_alloc(&trainer->arena, leaves.count * point_bytes(model));
    if (!points || !memory)
        return fail_memory(err);
    for (uint32_t leaf = 0; leaf < leaves.count; leaf++) {
        centroid_decode(model, leaves, leaf, trainer->values);
        points[leaf] =
            point_from_values(model, trainer->values, memory + leaf * point_bytes(model));
    }
    trainer->branches = (struct clustering){
        model,          points, leaves.count, (uint32_t)sqrt(leaves.count), trainer->task->progress,
        .bytes_each = 0};
    return clustering_run(&trainer->branches, err);
}

static varve_status sort_by_branch(struct trainer *trainer, varve_error *err)
{
    const struct clustering *branches = &trainer->branches;
    uint32_t *ends = ARENA_ARRAY(&trainer->arena, uint32_t, branches->centroids.count);
    uint32_t *new_places = ARENA_ARRAY(&trainer->arena, uint32_t, branches->point_count);
    if (!ends || !new_places)
        return fail_memory(err);
    uint32_t next = 0;
    for (uint32_t branch = 0; branch < branches->centroids.count; branch++) {
        for (uint32_t leaf = 0; leaf < branches->point_count; leaf++)
            if (branches->places[leaf] == branch)
                new_places[leaf] = next++;
        ends[branch] = next;
    }
    trainer->model.branches = branches->centroids;
    trainer->model.header.branches = (uint16_t)branches->centroids.count;
    trainer->model.branch_ends = (const uint8_t *)ends;
    return clustering_reorder(&trainer->leaves, new_places, next, err);
}

static varve_status find_codebooks(struct trainer *trainer, varve_error *err)
{
    struct model *model = &trainer->model;
    float *codebooks = ARENA_ARRAY(&trainer->arena, float, (size_t)CENTRES * model->width);
    if (!codebooks)
        return fail_memory(err);
    model->codebooks = codebooks;
    model->header.extra_weight = anisotropic_extra_weight(model->type.dim);
    return train_codebooks(model, trainer->sample, trainer->leaves.places,
                           trainer->leaves.point_count, &trainer->task->progress, codebooks, err);
}

static varve_status take_sample(struct trainer *trainer, varve_error *err)
{
    const struct training_task *task = trainer->task;
    uint64_t total = count_live_vectors(task->inputs, task->input_count);
    uint32_t fewest = fewest_to_train_on(&trainer->model.type);
    if (total < fewest)
        return fail(err, VARVE_INVALID,
                    "field %s has %" PRIu64 " vector%s, and training needs at least %" PRIu32
                    "%s; until then its searches are exact",
                    QUOTED(task->field->name), total, total == 1 ? "" : "s", fewest,
                    fewest > FEWEST_TRAINING_VECTORS ? ", one for each of its \"leaves\"" : "");
    TRY(choose_sizes(trainer, total, err));
    size_t count = (size_t)trainer->leaves.point_count + trainer->query_count;
    trainer->sample = ARENA_ARRAY(&trainer->arena, const uint8_t *, count);
    trainer->values = ARENA_ARRAY(&trainer->arena, float, trainer->model.width);
    if (!trainer->sample || !trainer->values)
        return fail_memory(err);
    draw_sample(task->inputs, task->input_count, total, trainer->sample, count);
    trainer->model.header.trained_on = total;
    trainer->model.header.sample_count = trainer->leaves.point_count;
    return VARVE_OK;
}

varve_status train_model(const struct training_task *task, struct buffer *payload, varve_error *err)
{
    SCOPED(trainer) trainer = {.task = task};
    struct model *model = &trainer.model;
    bool is_dense = task->field->type == FIELD_DENSE;
    bool is_scann = task->field->vector.method == METHOD_SCANN;
    model_start(model, task->field, is_dense && is_scann ? SUBSPACE_DIMS : 0);
    TRY(take_sample(&trainer, err));
    if (is_dense)
        TRY(find_origin(&trainer, err));
    TRY(find_leaves(&trainer, err));
    if (is_scann) {
        TRY(find_branches(&trainer, err));
        TRY(sort_by_branch(&trainer, err));
    }
    model->leaves = trainer.leaves.centroids;
    model->header.leaves = model->leaves.count;
    model->header.copies = is_dense && model->leaves.count > 1 ? 2 : 1;
    if (is_dense && is_scann)
        TRY(find_codebooks(&trainer, err));
    TRY(calibrate_model(model, &trainer.leaves, trainer.sample, trainer.query_count, err));
    model_encode(model, payload);
    return buffer_check(payload, err);
}
