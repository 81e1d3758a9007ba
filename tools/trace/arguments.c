#include "tools/trace/arguments.h"

#include <math.h>
#include <stdlib.h>

#include "io/base/clock.h"
#include "io/base/flags.h"

#define DEFAULT_SLOW_US (100 * US_PER_MS)
#define MOST_AMOUNT 1e8

static const char help[] =
    "Usage: varve-trace ROOT|INDEX\n"
    "       varve-trace --pid PID\n"
    "\n"
    "Attaches to the probes of a running varved. It prints slow events as they end,\n"
    "and a histogram for each kind of event when it stops: on Ctrl-C, after\n"
    "--duration, or with the daemon. It needs root.\n"
    "\n"
    "Options:\n"
    "  --pid PID                   Trace this process, such as a private daemon\n"
    "  --index NAME                Show only this index, as naming an INDEX does\n"
    "  --slow MS                   List events that take this long (default: 100)\n"
    "  --duration SECONDS          Stop after this long\n"
    "  --interval SECONDS          Print the histograms this often, and start afresh\n"
    "  --json                      Print one JSON value a line, for scripts\n"
    "  --help                      Show this help\n"
    "  --version                   Show the version\n"
    "\n"
    "Example:\n"
    "  sudo varve-trace /var/lib/varve --slow 5 --duration 60\n"
    "\n"
    "Exit status: 0 success, 1 failure, 2 wrong usage.";

static const struct option options[] = {
    {"pid", required_argument, NULL, 'p'},
    {"index", required_argument, NULL, 'x'},
    {"slow", required_argument, NULL, 's'},
    {"duration", required_argument, NULL, 'd'},
    {"interval", required_argument, NULL, 'i'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

/* Digits and a point only: strtod alone would also take signs, "inf" and hexadecimal. */
static bool read_amount(const char *text, double least, double *amount)
{
    char *end = NULL;
    *amount = strtod(text, &end);
    return text[strspn(text, "0123456789.")] == '\0' && end != text && *end == '\0' &&
           *amount >= least && *amount <= MOST_AMOUNT;
}

static varve_status read_time(const char *name, const char *text, uint64_t unit_us, double least,
                              uint64_t *us, varve_error *err)
{
    double amount = 0;
    if (!read_amount(text, least, &amount))
        return fail(err, VARVE_INVALID, "--%s takes %s, from %g to %.0f, not %s", name,
                    unit_us == US_PER_MS ? "milliseconds" : "seconds", least, MOST_AMOUNT,
                    QUOTED(bytes_of(text)));
    *us = (uint64_t)llround(amount * (double)unit_us);
    return VARVE_OK;
}

static varve_status read_pid(const char *text, pid_t *pid, varve_error *err)
{
    double amount = 0;
    if (strchr(text, '.') || !read_amount(text, 1, &amount))
        return fail(err, VARVE_INVALID, "--pid takes a process's number, not %s",
                    QUOTED(bytes_of(text)));
    *pid = (pid_t)amount;
    return VARVE_OK;
}

static varve_status take_option(struct arguments *arguments, int letter, const char *word,
                                varve_error *err)
{
    switch (letter) {
    case 'p':
        return read_pid(optarg, &arguments->pid, err);
    case 's':
        return read_time("slow", optarg, US_PER_MS, 0, &arguments->slow_us, err);
    case 'd':
        return read_time("duration", optarg, US_PER_SECOND, 0.01, &arguments->duration_us, err);
    case 'i':
        return read_time("interval", optarg, US_PER_SECOND, 0.01, &arguments->interval_us, err);
    case 'x':
        arguments->index = optarg;
        return VARVE_OK;
    case 'j':
        arguments->json = true;
        return VARVE_OK;
    case 'h':
    case 'v':
        arguments->answer = letter == 'h' ? help : "varve-trace " VARVE_VERSION;
        return VARVE_OK;
    case ':':
        return fail(err, VARVE_INVALID, "%s needs a value", word);
    default:
        /* Within a run of letters, getopt has not yet moved past their word. */
        if (optopt && !bytes_start_with(bytes_of(word), bytes_of("--")))
            return fail(err, VARVE_INVALID, "unknown option -%c", optopt);
        return fail(err, VARVE_INVALID, "unknown option %s", QUOTED(bytes_of(word)));
    }
}

varve_status arguments_parse(struct arguments *arguments, int count, char **words, varve_error *err)
{
    *arguments =
        (struct arguments){.slow_us = DEFAULT_SLOW_US, .duration_us = NEVER, .interval_us = NEVER};
    for (;;) {
        int index = -1;
        int letter = getopt_long(count, words, ":h", options, &index);
        if (letter == -1)
            break;
        if (index >= 0)
            TRY(flag_check_whole(words, &options[index], err));
        TRY(take_option(arguments, letter, words[optind - 1], err));
    }
    if (arguments->answer)
        return VARVE_OK;
    if (count - optind > 1)
        return fail(err, VARVE_INVALID, "unexpected argument %s",
                    QUOTED(bytes_of(words[optind + 1])));
    arguments->path = optind < count ? words[optind] : NULL;
    if ((arguments->path != NULL) == (arguments->pid != 0))
        return fail(err, VARVE_INVALID, "give a root, an index or --pid, and only one of them");
    return VARVE_OK;
}
