/* Encodes the vectors of one leaf after another. A dense code stands for the residual: the point
 * less its leaf's centroid. */
#pragma once

#include "io/format/model/model.h"

struct code_encoder {
    const struct model *model;
    float *centroid;
    /* For TurboQuant: the centroid after the first rotation, and after both. */
    float *centroid_once;
    float *centroid_twice;
    float *residual;
    float point_length;
    float *work[3];
    float *scratch;
    /* For bits: the centroid's entry. */
    uint32_t *centroid_entry;
    /* A byte for each 4-bit code. */
    uint8_t *codes;
    struct arena arena;
};

varve_status code_encoder_open(struct code_encoder *encoder, const struct model *model,
                               varve_error *err);

static inline void code_encoder_clear(struct code_encoder *encoder)
{
    arena_clear(&encoder->arena);
}

void code_encoder_enter_leaf(struct code_encoder *encoder, uint32_t leaf);
/* Sets `residual` to that of a stored dense vector, scaled to unit length, and returns its
 * length. */
float code_encoder_find_residual(struct code_encoder *encoder, const uint8_t *encoded);

struct distances {
    float from_centroid;
    /* 0 for bits. */
    float from_origin;
};

/* Fills in all of the entry but its label. */
struct distances code_encoder_encode(struct code_encoder *encoder, const uint8_t *encoded,
                                     uint32_t *entry);
