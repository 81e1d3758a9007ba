#include "io/format/model/probe.h"

#include "io/base/bitmap.h"

#include "io/format/model/rotation.h"

static struct narrowed about_zero(struct narrowed narrowed, int32_t zero)
{
    narrowed.offset *= zero;
    return narrowed;
}

static varve_status open_bits(struct probe *probe, const void *query, struct arena *arena,
                              varve_error *err)
{
    int8_t *bits = arena_zeroed(arena, probe->model->code_words * sizeof(uint32_t));
    if (!bits)
        return fail_memory(err);
    memcpy(bits, query, vector_bytes(&probe->model->type));
    probe->routing.first.values = bits;
    return VARVE_OK;
}

/* For L2, -|q - x|^2 = -|q|^2 + 2 q.x - |x|^2. The last term is in the entries' biases. */
static void set_multiplier(struct probe *probe, const float *query)
{
    const struct model *model = probe->model;
    float *values = memcpy(probe->multiplier, query, model->type.dim * sizeof *query);
    model_tame(model, values);
    if (model->type.metric == METRIC_DOT) {
        probe->base = model->origin ? vector_kernels->dot(values, model->origin, model->width) : 0;
        return;
    }
    if (model->origin)
        vector_kernels->add_scaled(values, model->origin, -1, model->width);
    probe->base = -vector_kernels->dot(values, values, model->width);
    probe->routing.bias_weight = 1;
    vector_kernels->add_scaled(values, values, 1, model->width);
}

varve_status probe_open(struct probe *probe, const struct model *model, const void *query,
                        struct arena *arena, varve_error *err)
{
    *probe =
        (struct probe){.model = model, .routing = {model->centroid_kind, model->centroid_words}};
    if (model->kind == CODE_BITS)
        return open_bits(probe, query, arena, err);
    uint32_t width = model->width;
    probe->multiplier = ARENA_ARRAY(arena, float, width);
    float *rest = ARENA_ARRAY(arena, float, width);
    int8_t *digits = ARENA_ARRAY(arena, int8_t, 2 * (size_t)width);
    if (!probe->multiplier || !rest || !digits)
        return fail_memory(err);
    set_multiplier(probe, query);
    /* A leaf's score is part of each of its estimates, so it needs more than seven bits. */
    struct narrowed first =
        vector_kernels->narrow(probe->multiplier, width, MOST_POINT_VALUE, digits);
    for (uint32_t i = 0; i < width; i++)
        rest[i] = probe->multiplier[i] - first.step * (float)digits[i];
    struct narrowed second = vector_kernels->narrow(rest, width, MOST_POINT_VALUE, digits + width);
    probe->routing.first = about_zero(first, BYTE_ZERO);
    probe->routing.second = about_zero(second, BYTE_ZERO);
    return VARVE_OK;
}

static varve_status tabulate_levels(struct probe *probe, struct arena *arena, varve_error *err)
{
    uint32_t width = probe->model->width;
    float *work = ARENA_ARRAY(arena, float, 3 * (size_t)width);
    int8_t *digits = ARENA_ARRAY(arena, int8_t, 2 * (size_t)width);
    if (!work || !digits)
        return fail_memory(err);
    float *once = work + width;
    float *twice = once + width;
    rotate(ROTATION_LEVELS, probe->multiplier, width, work, once);
    rotate(ROTATION_SIGNS, once, width, work, twice);
    probe->table.first =
        about_zero(vector_kernels->narrow(once, width, INT8_MAX, digits), LEVEL_ZERO);
    probe->table.second = vector_kernels->narrow(twice, width, INT8_MAX, digits + width);
    return VARVE_OK;
}

static varve_status tabulate_choices(struct probe *probe, struct arena *arena, varve_error *err)
{
    const struct model *model = probe->model;
    uint32_t count = model->subspaces * CENTRES;
    float *products = ARENA_ARRAY(arena, float, count);
    int8_t *digits = arena_alloc(arena, count + CACHE_LINE_BYTES);
    if (!products || !digits)
        return fail_memory(err);
    digits += -(uintptr_t)digits % CACHE_LINE_BYTES;
    vector_kernels->multiply_centres(model->codebooks, model->subspaces,
                                     model->header.subspace_dims, probe->multiplier, products);
    probe->table.first = about_zero(vector_kernels->narrow(products, count, INT8_MAX, digits), 0);
    return VARVE_OK;
}

varve_status probe_make_table(struct probe *probe, struct arena *arena, varve_error *err)
{
    probe->table = probe->routing;
    probe->table.kind = probe->model->kind;
    probe->table.code_words = probe->model->code_words;
    if (probe->table.kind == CODE_BITS)
        return VARVE_OK;
    return (probe->table.kind == CODE_LEVELS ? tabulate_levels : tabulate_choices)(probe, arena,
                                                                                   err);
}

static void scan_centroids(const struct probe *probe, struct run run, struct shortlist *list)
{
    uint32_t labels[SCAN_ENTRIES];
    float scores[SCAN_ENTRIES];
    for (uint32_t start = 0; start < run.count; start += SCAN_ENTRIES) {
        struct run part = run_part(run, start, SCAN_ENTRIES);
        struct run_scan scan = {part.data, part.count, 0, list->floor};
        uint32_t count = vector_kernels->scan(&probe->routing, &scan, labels, scores);
        for (uint32_t i = 0; i < count; i++)
            shortlist_offer(list, scores[i], labels[i]);
    }
}

static varve_status route_through_tree(const struct probe *probe, uint32_t beam,
                                       struct arena *arena, struct shortlist *leaves,
                                       varve_error *err)
{
    const struct model *model = probe->model;
    struct shortlist branches;
    TRY(shortlist_open(&branches, beam, arena, err));
    scan_centroids(probe, model->branches, &branches);
    shortlist_sort(&branches);
    /* Neighbouring branches share a block. */
    uint64_t scanned[MAX_MODEL_LEAVES / BLOCK_ENTRIES / 64] = {0};
    for (size_t i = 0; i < branches.count; i++) {
        uint32_t branch = shortlist_label(&branches, i);
        uint32_t first = branch > 0 ? u32_at(model->branch_ends, branch - 1) / BLOCK_ENTRIES : 0;
        uint32_t last = (u32_at(model->branch_ends, branch) - 1) / BLOCK_ENTRIES;
        uint32_t start = first + bitmap_get(scanned, first);
        uint32_t end = last + !bitmap_get(scanned, last);
        bitmap_set(scanned, first);
        bitmap_set(scanned, last);
        if (start < end)
            scan_centroids(
                probe,
                run_part(model->leaves, start * BLOCK_ENTRIES, (end - start) * BLOCK_ENTRIES),
                leaves);
    }
    return VARVE_OK;
}

varve_status probe_route(const struct probe *probe, uint32_t wanted, struct arena *arena,
                         struct shortlist *leaves, varve_error *err)
{
    const struct model_header *header = &probe->model->header;
    TRY(shortlist_open(leaves, wanted, arena, err));
    uint64_t beam =
        divide_up((uint64_t)header->beam * GREATER(wanted, header->probes), header->probes);
    if (probe->model->leaves.count == 0)
        shortlist_offer(leaves, 0, 0);
    else if (beam < header->branches && wanted < header->leaves)
        TRY(route_through_tree(probe, (uint32_t)beam, arena, leaves, err));
    else
        scan_centroids(probe, probe->model->leaves, leaves);
    shortlist_sort(leaves);
    return VARVE_OK;
}
