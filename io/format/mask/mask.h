/* Whole masks and their overlays: docs/format/mask.md. A set bit is a live row; an overlay lists
 * rows that were live beneath it and are now dead. */
#pragma once

#include "io/format/manifest/manifest.h"

#define MASK_MAGIC "VARVEMK1"

/* A mask or an overlay, used where it is mapped. One of the two pointers is set. */
struct mask_layer {
    const uint64_t *live;
    const uint32_t *dead_rows;
    uint32_t dead_count;
};

/* Checks all of it but a whole mask's own checksum, which the envelope's makes redundant. */
varve_status mask_layer_open(const struct artifact *artifact, const struct layer *layer,
                             uint32_t segment_rows, struct mask_layer *mask, varve_error *err);
varve_status mask_layer_verify(const struct artifact *artifact, const struct mask_layer *mask,
                               varve_error *err);

bool mask_layer_deletes(const struct mask_layer *mask, uint32_t row);

/* Clears the layer's rows in `live`. False if one of them was dead already. */
bool mask_layer_apply(const struct mask_layer *mask, uint64_t *live, uint32_t segment_rows);

void mask_encode(const uint64_t *live, uint32_t rows, uint32_t dead_count, struct buffer *out);
/* `dead_rows` ascend. */
void mask_overlay_encode(const uint32_t *dead_rows, uint32_t dead_count, uint32_t rows,
                         struct buffer *out);

/* Whether a whole mask is no larger than an overlay of so many rows. */
static inline bool mask_is_smaller(uint64_t dead_count, uint32_t rows)
{
    return dead_count * 32 >= rows;
}
