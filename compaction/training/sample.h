/* Draws live vectors, each as likely as any other, and the same ones each time. */
#pragma once

#include "io/format/vectors/vectors.h"

struct vector_input {
    const struct vectors *vectors;
    /* NULL if every row is live. */
    const uint64_t *live;
};

uint64_t count_live_vectors(const struct vector_input *inputs, size_t input_count);

/* `wanted` of the `total` live vectors, shuffled, where they are mapped. */
void draw_sample(const struct vector_input *inputs, size_t input_count, uint64_t total,
                 const uint8_t **sample, size_t wanted);
