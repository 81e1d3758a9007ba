/* Finds what is damaged in an index, whether or not it can be opened. It changes nothing. */
#pragma once

#include "daemon/commit/writer.h"
#include "libreader/inspect/progress.h"

struct survey {
    /* The newest generation that was committed; only its number and manifest are sure to be set. */
    struct record_header last;
    /* Of struct damaged_segment. */
    struct buffer damaged;
    /* Of varve_error: every fault, those of the segments included. */
    struct buffer faults;
    /* Set if a model or some codes are damaged. */
    varve_error model_fault;
};

/* `writer` is only locked. It is left with a head that lacks the segments that cannot be opened.
 * VARVE_CORRUPT if the damage is past repair. */
varve_status survey_index(struct survey *survey, struct writer *writer,
                          const struct pass_progress *progress, varve_error *err);
void survey_clear(struct survey *survey);
