#include "tools/cli/top/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "io/base/clock.h"

#define SETTLE_MS 500

static void *take_survey(void *context)
{
    struct sampler *sampler = context;
    survey_take(&sampler->survey, &sampler->scope);
    eventfd_write(sampler->done_fd, 1);
    return NULL;
}

varve_status sampler_start(const struct scope *scope, struct sampler **out, varve_error *err)
{
    AUTO_CLOSE int done_fd = eventfd(0, EFD_CLOEXEC);
    if (done_fd < 0)
        return fail_system(err, errno, "cannot make an eventfd");
    AUTO_FREE struct sampler *sampler = malloc(sizeof *sampler);
    if (!sampler)
        return fail_memory(err);
    *sampler = (struct sampler){.done_fd = done_fd, .started_us = monotonic_us(), .scope = *scope};
    int failure = pthread_create(&sampler->thread, NULL, take_survey, sampler);
    if (failure != 0)
        return fail_system(err, failure, "cannot start a thread");
    take_descriptor(&done_fd);
    *out = TAKE(sampler);
    return VARVE_OK;
}

bool sampler_settle(const struct sampler *sampler)
{
    return poll(&(struct pollfd){.fd = sampler->done_fd, .events = POLLIN}, 1, SETTLE_MS) == 1;
}

void sampler_finish(struct sampler *sampler, struct survey *survey)
{
    pthread_join(sampler->thread, NULL);
    *survey = sampler->survey;
    close(sampler->done_fd);
    free(sampler);
}

void sampler_abandon(struct sampler *sampler)
{
    SCOPED(survey) unused = {0};
    if (sampler_settle(sampler))
        sampler_finish(sampler, &unused);
}
