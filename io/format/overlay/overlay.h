/* A column's overlay: the rows that changed, and a column of their new values. A row with no value
 * there has been unset. docs/format/overlay.md. */
#pragma once

#include "io/format/column/column.h"
#include "io/format/manifest/manifest.h"
#include "io/format/overlay/row_list.h"

struct overlay_footer {
    uint32_t field;
    uint32_t count;
    uint32_t segment_rows;
};

struct column_overlay {
    atomic_uint refs;
    struct artifact artifact;
    struct schema *schema;
    struct row_list rows;
    /* Its rows are places in `rows`. */
    struct section values;
    struct column_section column;
    atomic_bool has_passed_checksums;
};

varve_status column_overlay_open(const struct artifact *artifact, struct schema *schema,
                                 const struct layer *layer, uint32_t segment_rows,
                                 struct column_overlay **overlay, varve_error *err);

static inline struct column_overlay *column_overlay_ref(struct column_overlay *overlay)
{
    atomic_fetch_add_explicit(&overlay->refs, 1, memory_order_relaxed);
    return overlay;
}

void column_overlay_unref(struct column_overlay *overlay);
DEFINE_AUTO(column_overlay, column_overlay_unref)

/* Checks its checksums, the first time that it is asked. */
varve_status column_overlay_check(struct column_overlay *overlay, varve_error *err);

/* Checks every checksum and invariant. */
varve_status column_overlay_verify(const struct column_overlay *overlay, varve_error *err);

/* Sets the bit of each of its rows. */
varve_status column_overlay_mark_rows(const struct column_overlay *overlay, uint64_t *bitmap,
                                      varve_error *err);
