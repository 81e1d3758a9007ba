/* Signals arrive through a descriptor, so every way out passes through the one place that gives
 * the terminal back. */
#include "tools/cli/top/live.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "io/base/clock.h"
#include "tools/cli/top/frame.h"
#include "tools/cli/top/sampler.h"
#include "tools/cli/top/screen.h"

#define PATIENCE_US (2 * US_PER_SECOND)

struct live {
    struct history *history;
    uint64_t interval_us;
    struct screen screen;
    int signal_fd;
    /* NULL between surveys. */
    struct sampler *sampler;
    uint64_t next_survey_us;
    bool has_ended;
};

static void live_clear(struct live *live)
{
    screen_clear(&live->screen);
    if (live->sampler)
        sampler_abandon(live->sampler);
    close_descriptor(&live->signal_fd);
}

static varve_status catch_signals(struct live *live, varve_error *err)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaddset(&signals, caught[i]);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    live->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    return live->signal_fd < 0 ? fail_system(err, errno, "cannot catch signals") : VARVE_OK;
}

/* A survey may hold a pin, which a stopped process would keep. */
static void suspend(struct live *live)
{
    screen_clear(&live->screen);
    if (live->sampler)
        sampler_settle(live->sampler);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

static void take_signal(struct live *live)
{
    struct signalfd_siginfo signal;
    if (read(live->signal_fd, &signal, sizeof signal) != sizeof signal)
        return;
    if (signal.ssi_signo == SIGTSTP)
        suspend(live);
    else if (signal.ssi_signo != SIGCONT && signal.ssi_signo != SIGWINCH)
        live->has_ended = true;
}

static void take_keys(struct live *live)
{
    char keys[64];
    ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
    if (count <= 0 || memchr(keys, 'q', (size_t)count) || memchr(keys, 'Q', (size_t)count))
        live->has_ended = true;
}

static varve_status take_survey(struct live *live, varve_error *err)
{
    SCOPED(survey) survey = {0};
    sampler_finish(TAKE(live->sampler), &survey);
    live->next_survey_us = survey.taken_us + live->interval_us;
    return history_add(live->history, &survey, err);
}

static varve_status draw(struct live *live, varve_error *err)
{
    uint64_t waited_us = live->sampler ? monotonic_us() - live->sampler->started_us : 0;
    SCOPED(buffer) lines = {0};
    write_frame(&lines, live->history, screen_area(), waited_us >= PATIENCE_US ? waited_us : 0);
    return screen_draw(&live->screen, &lines, err);
}

/* Returns when there is something new to draw. */
static varve_status wait_for_news(struct live *live, varve_error *err)
{
    uint64_t now_us = monotonic_us();
    if (!live->sampler && now_us >= live->next_survey_us)
        TRY(sampler_start(&live->history->scope, &live->sampler, err));
    struct pollfd sources[] = {
        {.fd = live->sampler ? live->sampler->done_fd : -1, .events = POLLIN},
        {.fd = live->screen.reads_keys ? STDIN_FILENO : -1, .events = POLLIN},
        {.fd = live->signal_fd, .events = POLLIN},
    };
    struct timespec wait =
        timespec_of_us(live->sampler ? US_PER_SECOND : live->next_survey_us - now_us);
    int ready = ppoll(sources, COUNT_OF(sources), &wait, NULL);
    if (ready < 0 && errno != EINTR)
        return fail_system(err, errno, "cannot wait for the terminal");
    if (ready == 0 && !live->sampler)
        return wait_for_news(live, err);
    if (sources[0].revents)
        TRY(take_survey(live, err));
    if (sources[1].revents)
        take_keys(live);
    if (sources[2].revents)
        take_signal(live);
    return VARVE_OK;
}

varve_status show_live(struct history *history, uint64_t interval_us, varve_error *err)
{
    SCOPED(live) live = {
        .history = history,
        .interval_us = interval_us,
        .signal_fd = -1,
        .next_survey_us = history->survey.taken_us + interval_us,
    };
    TRY(catch_signals(&live, err));
    while (!live.has_ended) {
        TRY(draw(&live, err));
        TRY(wait_for_news(&live, err));
    }
    return VARVE_OK;
}
