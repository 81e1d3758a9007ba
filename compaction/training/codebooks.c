#include "compaction/training/codebooks.h"

#include "io/base/scramble.h"
#include "io/format/codes/encoder.h"

#define ROUNDS 12
#define MOST_RESIDUALS 8192
#define MOST_RESIDUAL_BYTES (16 * MIB)
/* The loss counts only the queries whose cosine with a residual is at least this. */
#define THRESHOLD 0.2F
/* With few dimensions the formula gives next to none, yet neighbours then lie still more along
 * it. */
#define LEAST_EXTRA_WEIGHT 4.0F

struct codebook_training {
    const struct model *model;
    struct code_encoder encoder;
    float *residuals;
    uint32_t count;
    float *codebooks;
    /* For each centre, the sum of what chose it, laid out as the codebooks are, and how many
     * did. */
    float *sums;
    uint32_t *sizes;
    uint64_t seed;
};

static void codebook_training_clear(struct codebook_training *training)
{
    code_encoder_clear(&training->encoder);
}

float anisotropic_extra_weight(uint32_t dim)
{
    float ratio = (float)(dim - 1) * THRESHOLD * THRESHOLD / (1 - THRESHOLD * THRESHOLD);
    return GREATER(ratio - 1, LEAST_EXTRA_WEIGHT);
}

static float *residual_at(const struct codebook_training *training, size_t number)
{
    return training->residuals + number * training->model->width;
}

static void gather_choices(struct codebook_training *training)
{
    const struct model *model = training->model;
    size_t dims = model->header.subspace_dims;
    struct code_choice choice = {training->codebooks, model->subspaces, (uint32_t)dims,
                                 .scratch = training->encoder.scratch};
    uint8_t *codes = training->encoder.codes;
    for (uint32_t number = 0; number < training->count; number++) {
        choice.target = residual_at(training, number);
        choice.direction = choice.target;
        vector_kernels->choose_codes(&choice, codes);
        for (size_t subspace = 0; subspace < model->subspaces; subspace++) {
            training->sizes[subspace * CENTRES + codes[subspace]]++;
            for (size_t dim = subspace * dims; dim < (subspace + 1) * dims; dim++)
                training->sums[dim * CENTRES + codes[subspace]] += choice.target[dim];
        }
    }
}

/* A centre that nothing chose, as all are at first, starts from some residual. */
static void move_centre(struct codebook_training *training, size_t subspace, size_t centre)
{
    size_t dims = training->model->header.subspace_dims;
    uint32_t *size = &training->sizes[subspace * CENTRES + centre];
    const float *fresh = residual_at(training, scramble_below(&training->seed, training->count));
    for (size_t dim = subspace * dims; dim < (subspace + 1) * dims; dim++) {
        float *sum = &training->sums[dim * CENTRES + centre];
        training->codebooks[dim * CENTRES + centre] = *size > 0 ? *sum / (float)*size : fresh[dim];
        *sum = 0;
    }
    *size = 0;
}

static void move_centres(struct codebook_training *training)
{
    for (size_t subspace = 0; subspace < training->model->subspaces; subspace++)
        for (size_t centre = 0; centre < CENTRES; centre++)
            move_centre(training, subspace, centre);
}

varve_status train_codebooks(const struct model *model, const uint8_t *const *sample,
                             const uint32_t *leaves, uint32_t count,
                             const struct progress *progress, float *codebooks, varve_error *err)
{
    SCOPED(codebook_training) training = {.model = model};
    TRY(code_encoder_open(&training.encoder, model, err));
    struct arena *arena = &training.encoder.arena;
    size_t bytes = model->width * sizeof(float);
    size_t most = LESSER(MOST_RESIDUALS, MOST_RESIDUAL_BYTES / bytes);
    training.count = (uint32_t)LESSER(count, most);
    training.codebooks = codebooks;
    training.residuals = arena_alloc(arena, training.count * bytes);
    training.sums = arena_zeroed(arena, CENTRES * bytes);
    training.sizes = arena_zeroed(arena, sizeof(uint32_t) * CENTRES * model->subspaces);
    if (!training.residuals || !training.sums || !training.sizes)
        return fail_memory(err);
    for (uint32_t number = 0; number < training.count; number++) {
        code_encoder_enter_leaf(&training.encoder, leaves[number]);
        code_encoder_find_residual(&training.encoder, sample[number]);
        memcpy(residual_at(&training, number), training.encoder.residual, bytes);
    }
    move_centres(&training);
    for (unsigned round = 0; round < ROUNDS; round++) {
        gather_choices(&training);
        move_centres(&training);
        TRY(progress_advance(progress, 0, err));
    }
    return VARVE_OK;
}
