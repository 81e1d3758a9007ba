/* A generation's manifest, and each segment's list of layers: docs/format/manifest.md. */
#pragma once

#include "io/format/envelope/artifact.h"

struct manifest_segment {
    uint64_t id;
    uint32_t rows;
    uint32_t deleted_rows;
    struct artifact_ref layers;
};

struct manifest {
    uint64_t generation;
    uint64_t time_us;
    /* No file or segment that a reader may have seen has this number, or a higher one. */
    uint64_t next_number;
    struct artifact_ref schema;
    /* Of struct manifest_segment. */
    struct buffer segments;
};

static inline void manifest_clear(struct manifest *manifest)
{
    buffer_clear(&manifest->segments);
}

void manifest_encode(const struct manifest *manifest, struct buffer *out);
varve_status manifest_decode(const struct artifact *artifact, struct manifest *manifest,
                             varve_error *err);

/* One artifact of a segment. A list holds the segment's data, then at most one whole mask, then
 * the mask's overlays from oldest to newest. */
struct layer {
    enum artifact_kind kind;
    /* The rows that it holds; for a mask or an overlay, the rows that it deletes. */
    uint32_t rows;
    struct artifact_ref ref;
};

void layer_encode(const struct layer *layer, struct buffer *out);
/* Fills `layers` with struct layer, checked against the manifest's entry for the segment. */
varve_status layers_decode(const struct artifact *artifact, const struct manifest_segment *segment,
                           struct buffer *layers, varve_error *err);
