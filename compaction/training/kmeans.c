#include "compaction/training/kmeans.h"

#include "io/base/scramble.h"
#include "io/simd/kernels.h"

#define POINTS_AT_ONCE 1024
/* A cluster with less than this share of the mean size is given up, and a large one split
 * instead. */
#define SMALL_ONE_IN 8
#define SPLIT_TRIES 4
/* The first rounds move the centroids far, and half of the points will do for that, if there are so
 * many for each centroid. */
#define ROUGH_ROUNDS 4
#define ROUGH_FROM_POINTS 64

struct lloyd {
    struct clustering *clustering;
    uint8_t *run;
    float *sums;
    uint32_t *sizes;
    uint32_t *entry;
    /* How many points the last round assigned. */
    uint32_t used;
    uint64_t seed;
    struct arena arena;
};

static void lloyd_clear(struct lloyd *lloyd)
{
    arena_clear(&lloyd->arena);
}

static float *sum_of(const struct lloyd *lloyd, uint32_t place)
{
    return lloyd->sums + (size_t)place * lloyd->clustering->model->width;
}

static void restart_at(struct lloyd *lloyd, uint32_t place, uint32_t point)
{
    const struct clustering *clustering = lloyd->clustering;
    memset(sum_of(lloyd, place), 0, clustering->model->width * sizeof(float));
    point_add_to(clustering->model, &clustering->points[point], sum_of(lloyd, place));
    lloyd->sizes[place] = 1;
}

static void write_means(struct lloyd *lloyd)
{
    const struct clustering *clustering = lloyd->clustering;
    for (uint32_t place = 0; place < clustering->wanted; place++) {
        float *mean = sum_of(lloyd, place);
        for (uint32_t i = 0; i < clustering->model->width; i++)
            mean[i] /= (float)GREATER(lloyd->sizes[place], 1);
        centroid_encode(clustering->model, mean, place, lloyd->entry);
        run_write(lloyd->run, clustering->wanted, clustering->centroids.entry_words, place,
                  lloyd->entry);
    }
}

static varve_status assign_points(struct lloyd *lloyd, varve_error *err)
{
    struct clustering *clustering = lloyd->clustering;
    const struct model *model = clustering->model;
    memset(lloyd->sums, 0, sizeof(float) * clustering->wanted * model->width);
    memset(lloyd->sizes, 0, clustering->wanted * sizeof *lloyd->sizes);
    double bytes_each = clustering->bytes_each * clustering->point_count / lloyd->used;
    for (size_t start = 0; start < lloyd->used; start += POINTS_AT_ONCE) {
        size_t count = LESSER(lloyd->used - start, POINTS_AT_ONCE);
        points_assign(model, clustering->centroids, clustering->points + start, count,
                      clustering->places + start);
        for (size_t i = start; i < start + count; i++) {
            point_add_to(model, &clustering->points[i], sum_of(lloyd, clustering->places[i]));
            lloyd->sizes[clustering->places[i]]++;
        }
        TRY(progress_advance(&clustering->progress, (uint64_t)(bytes_each * (double)count), err));
    }
    return VARVE_OK;
}

/* A point of the largest among a few clusters, which are drawn in proportion to their sizes. */
static uint32_t point_in_large_cluster(struct lloyd *lloyd)
{
    const struct clustering *clustering = lloyd->clustering;
    uint32_t best = (uint32_t)scramble_below(&lloyd->seed, lloyd->used);
    for (unsigned i = 1; i < SPLIT_TRIES; i++) {
        uint32_t point = (uint32_t)scramble_below(&lloyd->seed, lloyd->used);
        best = lloyd->sizes[clustering->places[point]] > lloyd->sizes[clustering->places[best]]
                   ? point
                   : best;
    }
    return best;
}

static void restart_small_clusters(struct lloyd *lloyd, uint32_t least_size)
{
    for (uint32_t place = 0; place < lloyd->clustering->wanted; place++)
        if (lloyd->sizes[place] < least_size)
            restart_at(lloyd, place, point_in_large_cluster(lloyd));
}

static varve_status drop_empty_clusters(struct lloyd *lloyd, varve_error *err)
{
    uint32_t *new_places = lloyd->sizes;
    uint32_t count = 0;
    for (uint32_t place = 0; place < lloyd->clustering->wanted; place++)
        new_places[place] = lloyd->sizes[place] > 0 ? count++ : UINT32_MAX;
    return clustering_reorder(lloyd->clustering, new_places, count, err);
}

static uint8_t *new_run(struct arena *arena, struct run *run)
{
    uint8_t *data = arena_zeroed(arena, run_bytes(*run).size + KERNEL_READ_SLACK_BYTES);
    run->data = data;
    return data;
}

varve_status clustering_run(struct clustering *clustering, varve_error *err)
{
    const struct model *model = clustering->model;
    SCOPED(lloyd) lloyd = {.clustering = clustering};
    clustering->centroids =
        (struct run){NULL, clustering->wanted, model_centroid_entry_words(model)};
    clustering->places = ARENA_ARRAY(&clustering->arena, uint32_t, clustering->point_count);
    lloyd.run = new_run(&lloyd.arena, &clustering->centroids);
    lloyd.sums = ARENA_ARRAY(&lloyd.arena, float, (size_t)clustering->wanted * model->width);
    lloyd.sizes = ARENA_ARRAY(&lloyd.arena, uint32_t, clustering->wanted);
    lloyd.entry = ARENA_ARRAY(&lloyd.arena, uint32_t, clustering->centroids.entry_words);
    if (!clustering->places || !lloyd.run || !lloyd.sums || !lloyd.sizes || !lloyd.entry)
        return fail_memory(err);
    for (uint32_t place = 0; place < clustering->wanted; place++)
        restart_at(&lloyd, place, place);
    uint32_t wanted = GREATER(clustering->wanted, 1);
    bool has_plenty = clustering->point_count / wanted >= ROUGH_FROM_POINTS;
    for (unsigned round = 0; round < KMEANS_ROUNDS; round++) {
        /* A cluster that starts late has no time to settle. */
        uint32_t small = round < KMEANS_ROUNDS - 3 ? lloyd.used / wanted / SMALL_ONE_IN : 0;
        restart_small_clusters(&lloyd, GREATER(small, 1));
        lloyd.used = clustering->point_count / (has_plenty && round < ROUGH_ROUNDS ? 2 : 1);
        write_means(&lloyd);
        TRY(assign_points(&lloyd, err));
    }
    return drop_empty_clusters(&lloyd, err);
}

varve_status clustering_reorder(struct clustering *clustering, const uint32_t *new_places,
                                uint32_t count, varve_error *err)
{
    struct run old = clustering->centroids;
    clustering->centroids.count = count;
    uint8_t *data = new_run(&clustering->arena, &clustering->centroids);
    uint32_t *entry = ARENA_ARRAY(&clustering->arena, uint32_t, old.entry_words);
    if (!data || !entry)
        return fail_memory(err);
    for (uint32_t place = 0; place < old.count; place++) {
        if (new_places[place] >= count)
            continue;
        run_read(old, place, entry);
        entry[ENTRY_LABEL] = new_places[place];
        run_write(data, count, old.entry_words, new_places[place], entry);
    }
    for (uint32_t point = 0; point < clustering->point_count; point++)
        clustering->places[point] = new_places[clustering->places[point]];
    return VARVE_OK;
}
