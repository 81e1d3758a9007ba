/* Trains a field's model, encodes the segments with it, and publishes all of that in one
 * generation. Commits go on meanwhile. Until the end nothing names what it writes, so a crash loses
 * only work. */
#pragma once

#include "daemon/commit/writer.h"

/* A field that has enough vectors for its first model, or has outgrown its last or drifted from it;
 * otherwise NO_FIELD. Unless NULL, `resting` has a bit for each field to pass over. */
uint32_t field_due_for_training(const struct view *view, const uint64_t *resting);

struct training_job {
    uint32_t field;
    /* Otherwise it does nothing if an exact count shows that the field is not due after all. */
    bool is_requested;
    struct ticket *ticket;
    struct progress progress;
    /* Set once a model is published. */
    bool has_trained;
};

/* Only one runs at a time. */
varve_status run_training(struct writer *writer, struct training_job *job, varve_error *err);

/* Gives codes to the segments that lack them. Only the job's ticket and progress are used. */
varve_status run_encoding(struct writer *writer, struct training_job *job, varve_error *err);
