/* Checks a whole generation: its segments, its keys and its journals. */
#pragma once

#include "ipc/ring/ring.h"
#include "libreader/inspect/progress.h"
#include "libreader/view/view.h"

struct verification {
    const struct directory *directory;
    struct ring ring;
    const struct view *view;
    /* Unless NULL, it is called for each fault. `state` is the segment, if the fault lies within
     * one. */
    void (*problem)(void *context, const varve_error *fault, const struct segment_state *state);
    void *context;
    struct pass_progress progress;
    /* Unless NULL, it is set to a fault that lies only in codes. */
    varve_error *model_fault;
};

/* VARVE_CORRUPT, with the first fault, if there is any. */
varve_status verify_view(const struct verification *verification, varve_error *err);

/* How far the generation's artifacts reach into a file that it names. */
struct file_need {
    uint64_t number;
    /* The last of them. */
    const struct artifact *artifact;
    uint64_t end;
};

struct file_need view_need_of(const struct view *view, uint64_t number);
