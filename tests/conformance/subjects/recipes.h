/* Values that make a column's writer choose one encoding. They come round again every few rows, so
 * a small block gets much the same encoding as a full one. */
#pragma once

#include "tests/conformance/subjects/subjects.h"

struct recipe {
    const char *name;
    /* With a step, numbers: `least`, plus so many steps as fit in `width` bits. */
    uint64_t step;
    uint64_t least;
    unsigned width;
    /* Otherwise strings: so many different ones, or with 0 all different. */
    uint32_t distinct;
    uint32_t least_size;
    uint32_t greatest_size;
    /* Each row of a multi column has so many values more than usual. */
    uint32_t more_values;
};

extern const struct recipe recipes[];
extern const int recipe_count;

const char *recipe_options(const struct recipe *recipe, bool is_multi);
/* Whether the values are so bulky that a block ends by size. */
bool recipe_is_bulky(const struct recipe *recipe, bool is_multi);
/* Appends one value to `json` and to `expected`. */
void recipe_generate(const struct recipe *recipe, uint32_t turn, struct sample *sample);
