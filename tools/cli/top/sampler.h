/* A survey taken by another thread, so that keys and signals work while a daemon does not answer.
 */
#pragma once

#include "tools/cli/survey.h"

struct sampler {
    /* Readable once the survey has been taken. */
    int done_fd;
    uint64_t started_us;
    pthread_t thread;
    struct scope scope;
    struct survey survey;
};

varve_status sampler_start(const struct scope *scope, struct sampler **out, varve_error *err);

/* Gives the survey a moment to end. False if it has not. */
bool sampler_settle(const struct sampler *sampler);

/* Waits for the survey, moves it to the empty `survey`, and frees the sampler. */
void sampler_finish(struct sampler *sampler, struct survey *survey);

/* For the end of the process: a thread that is stuck keeps its sampler. */
void sampler_abandon(struct sampler *sampler);
