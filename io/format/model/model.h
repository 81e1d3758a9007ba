/* What a field's vectors are encoded with: centroids, perhaps a tree above them, perhaps codebooks.
 * It is used where it is mapped. docs/format/model.md.
 *
 * A model works on points: vectors less its origin, and under cosine of unit length before that, so
 * that cosine is a case of L2. */
#pragma once

#include "io/format/codes/run.h"
#include "io/format/envelope/artifact.h"
#include "io/schema/schema.h"

#define MOST_SUBSPACE_DIMS 4
/* A model is calibrated for searches for so many hits. */
#define CALIBRATED_HITS 10
/* The subspaces, or the dimensions, whose 4-bit codes share a word. */
#define CODES_IN_WORD 8

struct model_header {
    uint32_t leaves;
    /* 0 where the leaves are not in a tree. */
    uint16_t branches;
    /* So many of them have nearly all the best `probes` leaves. */
    uint16_t beam;
    /* 0 where there are no codebooks. */
    uint16_t subspace_dims;
    /* How many leaves each vector is in: 1 or 2. */
    uint16_t copies;
    /* So many leaves held nearly all of the ten nearest neighbours, among `sample_count`
     * vectors. */
    uint32_t probes;
    uint32_t sample_count;
    /* See struct code_choice. */
    float extra_weight;
    /* How many live vectors the field had. */
    uint64_t trained_on;
    /* Few of the held-out vectors lay further from their nearest centroid, or half as near to the
     * origin. One that does is a stray. */
    float usual_distance;
    float least_length;
    /* Few of them had a lower score for their tenth neighbour; under dot, for each unit of their
     * length. */
    float usual_score;
    uint32_t reserved;
};

_Static_assert(sizeof(struct model_header) == 48, "stored layout");

struct model {
    uint32_t field;
    struct vector_type type;
    /* TQ has a model with no artifact, no origin and no centroids, and one leaf. */
    struct artifact artifact;
    uint64_t fingerprint;
    struct model_header header;
    /* How many floats a point has, padding included. */
    uint32_t width;
    uint32_t subspaces;
    enum code_kind kind;
    uint32_t code_words;
    enum code_kind centroid_kind;
    uint32_t centroid_words;
    const float *origin;
    /* Each is labelled with its place. The leaves are in order of branch. */
    struct run leaves;
    struct run branches;
    const uint8_t *branch_ends;
    const float *codebooks;
};

/* Sets all that follows from the field's type; the model then has one leaf, as TQ's does. */
void model_start(struct model *model, const struct field *field, uint32_t subspace_dims);
/* The model borrows the payload, which is aligned for floats. False if that is malformed. */
bool model_decode(struct model *model, const struct field *field, struct bytes payload);
void model_encode(const struct model *model, struct buffer *payload);
/* The model takes a reference to the artifact. */
varve_status model_open(struct model *model, const struct field *field,
                        const struct artifact *artifact, varve_error *err);

static inline void model_clear(struct model *model)
{
    artifact_clear(&model->artifact);
}

static inline uint32_t model_entry_words(const struct model *model)
{
    return code_header_words(model->kind) + model->code_words;
}

static inline uint32_t model_centroid_entry_words(const struct model *model)
{
    return code_header_words(model->centroid_kind) + model->centroid_words;
}

/* Makes the first `dim` floats safe to square and sum, and pads them. */
void model_tame(const struct model *model, float *values);
/* A stored dense vector as a point. */
void model_point_of(const struct model *model, const uint8_t *encoded, float *point);

/* The models of one generation, shared with the next while none changes. */
struct models {
    atomic_uint refs;
    uint32_t count;
    struct model items[];
};

/* Each of these takes NULL for no models. */
const struct model *models_find(const struct models *models, uint32_t field);
struct models *models_ref(struct models *models);
void models_unref(struct models *models);
DEFINE_AUTO(models, models_unref)
