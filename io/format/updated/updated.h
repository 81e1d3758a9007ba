/* The rows of a folded column that differ from their stored documents: a plain bitmap. Only a fold
 * writes it; a merge patches the documents instead. docs/format/overlay.md. */
#pragma once

#include "io/format/segment/segment.h"

extern const struct representation_ops updated_representation;

static inline bool updated_has(const struct section *section, uint32_t row)
{
    return section->bytes.data[row / 8] >> (row % 8) & 1;
}
