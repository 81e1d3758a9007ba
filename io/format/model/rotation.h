/* TurboQuant's two fixed rotations. They need no tables, so they cost a reader no memory. */
#pragma once

#include <stdint.h>

enum rotation {
    /* It makes any vector's coordinates look normally distributed. */
    ROTATION_LEVELS,
    /* It is applied to what the levels leave over, before the signs are taken. */
    ROTATION_SIGNS,
};

/* The three arrays are distinct. `width` is a multiple of VECTOR_LANES. */
void rotate(enum rotation rotation, const float *values, uint32_t width, float *work,
            float *rotated);
