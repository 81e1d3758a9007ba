/* A generation's manifest, and each segment's list of layers: docs/format/manifest.md. */
#pragma once

#include "io/format/envelope/artifact.h"
#include "io/format/manifest/checkpoints.h"

struct manifest_segment {
    uint64_t id;
    uint32_t rows;
    uint32_t deleted_rows;
    struct artifact_ref layers;
};

struct manifest_model {
    uint32_t field;
    struct artifact_ref ref;
};

struct manifest {
    uint64_t generation;
    uint64_t time_us;
    /* No file or segment that a reader may have seen has this number, or a higher one. */
    uint64_t next_number;
    struct artifact_ref schema;
    /* Of struct manifest_segment. */
    struct buffer segments;
    /* Borrowed. */
    struct bytes checkpoints;
    /* Of struct manifest_model, in order of field. */
    struct buffer models;
};

static inline void manifest_clear(struct manifest *manifest)
{
    buffer_clear(&manifest->segments);
    buffer_clear(&manifest->models);
}

void manifest_encode(const struct manifest *manifest, struct buffer *out);
varve_status manifest_decode(const struct artifact *artifact, struct manifest *manifest,
                             varve_error *err);

/* One artifact of a segment. A list holds the segment's data; then at most one whole mask, and the
 * mask's overlays; then, in order of field, at most one folded column, and the column's overlays;
 * then, in order of field, codes that replace the data's own. Overlays go from oldest to newest. */
struct layer {
    enum artifact_kind kind;
    /* The rows that it holds; for a mask or a mask's overlay, the rows that it deletes. */
    uint32_t rows;
    struct artifact_ref ref;
    /* The field of a column or of codes. For the data, how many fields the schema had when it was
     * written. */
    uint32_t field;
};

static inline bool layer_is_of_column(const struct layer *layer)
{
    return layer->kind == ARTIFACT_COLUMN || layer->kind == ARTIFACT_COLUMN_OVERLAY;
}

static inline bool layer_is_of_mask(const struct layer *layer)
{
    return layer->kind == ARTIFACT_MASK || layer->kind == ARTIFACT_MASK_OVERLAY;
}

void layer_encode(const struct layer *layer, struct buffer *out);
/* Fills `layers` with struct layer, checked against the manifest's entry for the segment. */
varve_status layers_decode(const struct artifact *artifact, const struct manifest_segment *segment,
                           struct buffer *layers, varve_error *err);
