#include "io/format/model/model.h"

#include "io/base/cursor.h"
#include "io/simd/kernels.h"

#include <math.h>

/* The squares of MAX_VECTOR_DIM such values add up within a float. */
#define LARGEST_VALUE 1e15F

void model_start(struct model *model, const struct field *field, uint32_t subspace_dims)
{
    uint32_t dim = field->vector.dim;
    *model = (struct model){
        .field = field->number,
        .type = field->vector,
        .header = {.leaves = 1,
                   .probes = 1,
                   .subspace_dims = (uint16_t)subspace_dims,
                   .copies = 1,
                   .usual_distance = INFINITY,
                   .usual_score = -INFINITY},
        .width = (uint32_t)round_up(dim, VECTOR_LANES),
        .centroid_kind = CODE_BYTES,
        .centroid_words = (uint32_t)divide_up(dim, sizeof(uint32_t)),
    };
    if (field->type == FIELD_BINARY) {
        model->kind = CODE_BITS;
        model->code_words = (uint32_t)divide_up(dim, 32);
        model->centroid_kind = CODE_BITS;
        model->centroid_words = model->code_words;
    } else if (subspace_dims > 0) {
        model->kind = CODE_CHOICES;
        model->code_words = (uint32_t)divide_up(divide_up(dim, subspace_dims), CODES_IN_WORD);
        model->subspaces = model->code_words * CODES_IN_WORD;
        model->width = (uint32_t)round_up((uint64_t)model->subspaces * subspace_dims, VECTOR_LANES);
    } else {
        model->kind = CODE_LEVELS;
        model->code_words = model->width / CODES_IN_WORD;
    }
}

static size_t origin_bytes(const struct model *model)
{
    return model->kind == CODE_BITS ? 0 : model->width * sizeof(float);
}

static size_t codebook_bytes(const struct model *model)
{
    return sizeof(float) * CENTRES * model->subspaces * model->header.subspace_dims;
}

static struct run read_centroids(const struct model *model, uint32_t count, struct cursor *in)
{
    struct run run = {in->at, count, model_centroid_entry_words(model)};
    cursor_bytes(in, run_bytes(run).size);
    for (uint32_t place = 0; place < count && !in->failed; place++)
        if (run_word(run, place, ENTRY_LABEL) != place)
            cursor_fail(in);
    return run;
}

static bool header_fits(const struct model_header *header, const struct field *field)
{
    bool is_scann = field->vector.method == METHOD_SCANN;
    return field_is_vector(field) && vector_needs_training(&field->vector) &&
           header->leaves <= MAX_MODEL_LEAVES && header->copies > 0 &&
           header->copies <= (field->type == FIELD_DENSE ? LESSER(header->leaves, 2) : 1) &&
           header->probes > 0 && header->probes <= header->leaves &&
           header->branches <= header->leaves && (header->branches > 0) == is_scann &&
           (header->beam > 0) == is_scann && header->subspace_dims <= MOST_SUBSPACE_DIMS &&
           (header->subspace_dims > 0) == (is_scann && field->type == FIELD_DENSE);
}

static bool branches_cover_leaves(const struct model *model)
{
    uint32_t end = 0;
    for (uint32_t branch = 0; branch < model->header.branches; branch++) {
        if (u32_at(model->branch_ends, branch) <= end)
            return false;
        end = u32_at(model->branch_ends, branch);
    }
    return end == 0 || end == model->header.leaves;
}

bool model_decode(struct model *model, const struct field *field, struct bytes payload)
{
    struct cursor in = cursor_over(payload);
    struct model_header header;
    cursor_copy(&in, &header, sizeof header);
    if (!header_fits(&header, field))
        return false;
    model_start(model, field, header.subspace_dims);
    model->header = header;
    model->origin = (const void *)cursor_bytes(&in, origin_bytes(model)).data;
    model->codebooks = (const void *)cursor_bytes(&in, codebook_bytes(model)).data;
    model->leaves = read_centroids(model, header.leaves, &in);
    model->branches = read_centroids(model, header.branches, &in);
    model->branch_ends = cursor_bytes(&in, header.branches * sizeof(uint32_t)).data;
    cursor_bytes(&in, KERNEL_READ_SLACK_BYTES);
    return cursor_finished(&in) && branches_cover_leaves(model);
}

void model_encode(const struct model *model, struct buffer *payload)
{
    BUFFER_PUSH(payload, model->header);
    buffer_append(payload, model->origin, origin_bytes(model));
    buffer_append(payload, model->codebooks, codebook_bytes(model));
    buffer_bytes(payload, run_bytes(model->leaves));
    buffer_bytes(payload, run_bytes(model->branches));
    buffer_append(payload, model->branch_ends, model->header.branches * sizeof(uint32_t));
    buffer_zeros(payload, KERNEL_READ_SLACK_BYTES);
}

varve_status model_open(struct model *model, const struct field *field,
                        const struct artifact *artifact, varve_error *err)
{
    if (!model_decode(model, field, artifact->payload))
        return fail_damaged(err, artifact, "the model is malformed, or does not fit its field");
    artifact_copy(&model->artifact, artifact);
    model->fingerprint = artifact->ref.checksum;
    return VARVE_OK;
}

void model_tame(const struct model *model, float *values)
{
    memset(values + model->type.dim, 0, (model->width - model->type.dim) * sizeof *values);
    for (float *group = values; group < values + model->width; group += VECTOR_LANES) {
        for (size_t i = 0; i < VECTOR_LANES; i++) {
            float value = LESSER(group[i], LARGEST_VALUE);
            group[i] = GREATER(value, -LARGEST_VALUE);
        }
    }
}

void model_point_of(const struct model *model, const uint8_t *encoded, float *point)
{
    vector_decode(&model->type, encoded, point);
    if (model->type.metric == METRIC_COSINE)
        vector_normalise(point, model->type.dim);
    model_tame(model, point);
    if (model->origin)
        vector_kernels->add_scaled(point, model->origin, -1, model->width);
}

const struct model *models_find(const struct models *models, uint32_t field)
{
    for (uint32_t i = 0; models && i < models->count; i++)
        if (models->items[i].field == field)
            return &models->items[i];
    return NULL;
}

struct models *models_ref(struct models *models)
{
    if (models)
        atomic_fetch_add_explicit(&models->refs, 1, memory_order_relaxed);
    return models;
}

void models_unref(struct models *models)
{
    if (!models || atomic_fetch_sub(&models->refs, 1) > 1)
        return;
    for (uint32_t i = 0; i < models->count; i++)
        model_clear(&models->items[i]);
    free(models);
}
