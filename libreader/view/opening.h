/* What the files that open a generation share. */
#pragma once

#include "libreader/view/view.h"

struct opening {
    const struct directory *directory;
    const struct view *previous;
    struct view *view;
    /* Unless NULL, they take the segments that are damaged, and a fault of a model or of codes. */
    struct buffer *damaged;
    varve_error *model_fault;
};

/* Small artifacts, and models, are checked in full. */
varve_status open_artifact(const struct opening *opening, const struct artifact_ref *ref,
                           enum artifact_kind kind, struct artifact *artifact, varve_error *err);

/* `list` is the manifest's. The view has its schema. */
varve_status open_models(const struct opening *opening, const struct buffer *list,
                         varve_error *err);
varve_status open_codes(const struct opening *opening, const struct layer *layer,
                        struct segment_state *state, varve_error *err);
/* Once all segments are open: each has the codes of the view's models, or none. */
varve_status check_codes(const struct opening *opening, varve_error *err);
