/* varved: reads its options, and runs the server. */
#include <getopt.h>
#include <stdio.h>
#include <sys/resource.h>

#include "daemon/server/log.h"
#include "daemon/server/server.h"
#include "io/base/clock.h"
#include "io/json/write.h"

#define EXIT_USAGE 2
#define DEFAULT_THRESHOLD 0.3
#define DEFAULT_COOLDOWN_SECONDS 60
#define DEFAULT_BUDGET_MB 256
#define DEFAULT_RATE_MB 256
/* Beside a busy thread of the usual priority, one so much nicer gets a tenth of the processor. */
#define DEFAULT_NICENESS 10
#define MOST_NICENESS 19
#define LONGEST_COOLDOWN_SECONDS 1e9
#define BATCH_BYTES (32 * MIB)

static const char usage[] =
    "Usage: varved --root DIR [OPTION...]\n"
    "\n"
    "Serves the indexes under DIR on DIR/varve.sock, in the foreground, until SIGTERM.\n"
    "\n"
    "  --root DIR                       each subfolder is an index; made if missing\n"
    "  --compaction-threshold RATIO     compact a segment once this share of its rows is\n"
    "                                   dead; 0 never does (default 0.3)\n"
    "  --compaction-cooldown SECONDS    the pause between two such compactions of an index\n"
    "                                   (default 60)\n"
    "  --compaction-memory-budget-mb N  the working memory of one rewrite (default 256)\n"
    "  --compaction-rate-mb N           the most MiB a second that large background rewrites\n"
    "                                   read; 0 for no limit (default 256)\n"
    "  --bulk-nice N                    how far large builds and rewrites give way to other\n"
    "                                   threads, from 0 to 19 (default 10)\n"
    "  --io-backend auto|uring|posix    auto takes io_uring unless the kernel refuses it\n"
    "  --private NAME                   serve only this index, to the socket that is standard\n"
    "                                   input; clients start such a daemon themselves\n"
    "  --help, --version\n"
    "\n"
    "Example: varved --root ~/indexes\n";

static const struct option known_options[] = {
    {"root", required_argument, NULL, 'r'},
    {"compaction-threshold", required_argument, NULL, 't'},
    {"compaction-cooldown", required_argument, NULL, 'c'},
    {"compaction-memory-budget-mb", required_argument, NULL, 'm'},
    {"compaction-rate-mb", required_argument, NULL, 's'},
    {"bulk-nice", required_argument, NULL, 'n'},
    {"io-backend", required_argument, NULL, 'i'},
    {"private", required_argument, NULL, 'p'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

struct arguments {
    struct server_options server;
    const char *backend;
    double cooldown_seconds;
    double budget_mb;
    double rate_mb;
    double niceness;
    /* Set for --help and --version. */
    const char *only_print;
};

static varve_status read_number(const char *option, double least, double most, double *number,
                                varve_error *err)
{
    char *end = NULL;
    *number = decimal_to_double(optarg, &end);
    if (end > optarg && !*end && *number >= least && *number <= most)
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "--%s takes a number from %.0f to %.0f, not %s", option, least,
                most, QUOTED(bytes_of(optarg)));
}

static varve_status read_option(struct arguments *arguments, const struct option *option,
                                varve_error *err)
{
    switch (option->val) {
    case 't':
        return read_number(option->name, 0, 1, &arguments->server.settings.compaction_threshold,
                           err);
    case 'c':
        return read_number(option->name, 0, LONGEST_COOLDOWN_SECONDS, &arguments->cooldown_seconds,
                           err);
    case 'm':
        return read_number(option->name, 1, UINT32_MAX, &arguments->budget_mb, err);
    case 's':
        return read_number(option->name, 0, UINT32_MAX, &arguments->rate_mb, err);
    case 'n':
        return read_number(option->name, 0, MOST_NICENESS, &arguments->niceness, err);
    case 'r':
        arguments->server.root = optarg;
        return VARVE_OK;
    case 'p':
        arguments->server.private_index = optarg;
        return VARVE_OK;
    case 'i':
        arguments->backend = optarg;
        if (strcmp(optarg, "auto") != 0 && strcmp(optarg, "uring") != 0 &&
            strcmp(optarg, "posix") != 0)
            return fail(err, VARVE_INVALID, "--io-backend is auto, uring or posix, not %s",
                        QUOTED(bytes_of(optarg)));
        return VARVE_OK;
    default:
        arguments->only_print = option->val == 'h' ? usage : "varved " VARVE_VERSION "\n";
        return VARVE_OK;
    }
}

static varve_status read_arguments(struct arguments *arguments, int count, char **words,
                                   varve_error *err)
{
    for (;;) {
        int place = 0;
        const char *word = words[optind];
        int found = getopt_long(count, words, "+:", known_options, &place);
        if (found == -1)
            break;
        if (found == '?' || found == ':')
            return fail(err, VARVE_INVALID, "%s %s", QUOTED(bytes_of(word)),
                        found == '?' ? "is not an option" : "needs a value");
        TRY(read_option(arguments, &known_options[place], err));
    }
    if (optind < count)
        return fail(err, VARVE_INVALID, "%s is not an option", QUOTED(bytes_of(words[optind])));
    if (!arguments->only_print && (!arguments->server.root || !*arguments->server.root))
        return fail(err, VARVE_INVALID, "--root is missing");
    arguments->server.settings.compaction_cooldown_us =
        (uint64_t)(arguments->cooldown_seconds * US_PER_SECOND);
    arguments->server.settings.budget_bytes = (uint64_t)(arguments->budget_mb * MIB);
    arguments->server.settings.rate_bytes = (uint64_t)(arguments->rate_mb * MIB);
    arguments->server.bulk_niceness = (int)arguments->niceness;
    return VARVE_OK;
}

static varve_status choose_backend(const char *name, const struct file_ops **ops, varve_error *err)
{
    *ops = &posix_file_ops;
    int result = strcmp(name, "posix") == 0 ? 0 : uring_file_ops(ops);
    if (result < 0 && strcmp(name, "uring") == 0)
        return fail_system(err, -result, "the kernel refuses io_uring, so use --io-backend posix");
    return VARVE_OK;
}

/* The usual soft limit is no more than MAX_CONNECTIONS. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* A private daemon keeps nobody waiting but other private ones, and its client may be reading from
 * a slow pipe. That client waits for its maintenance, and shares its standard error. */
static void suit_one_client(struct server_options *options)
{
    options->idle_transaction_us = NEVER / 2;
    options->settings.rate_bytes = 0;
    options->settings.log = NULL;
}

int main(int count, char **words)
{
    struct arguments arguments = {
        .server = {.settings = {.batch_bytes = BATCH_BYTES,
                                .compaction_threshold = DEFAULT_THRESHOLD,
                                .log = log_line},
                   .idle_transaction_us = MAX_IDLE_TRANSACTION_SECONDS * US_PER_SECOND},
        .backend = "auto",
        .cooldown_seconds = DEFAULT_COOLDOWN_SECONDS,
        .budget_mb = DEFAULT_BUDGET_MB,
        .rate_mb = DEFAULT_RATE_MB,
        .niceness = DEFAULT_NICENESS,
    };
    varve_error error;
    if (read_arguments(&arguments, count, words, &error) != VARVE_OK) {
        fprintf(stderr, "varved: %s; see `varved --help`\n", error.message);
        return EXIT_USAGE;
    }
    if (arguments.only_print)
        return fputs(arguments.only_print, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (arguments.server.private_index)
        suit_one_client(&arguments.server);
    raise_descriptor_limit();
    if (choose_backend(arguments.backend, &arguments.server.settings.ops, &error) == VARVE_OK &&
        server_run(&arguments.server, &error) == VARVE_OK)
        return EXIT_SUCCESS;
    log_error(&error);
    return EXIT_FAILURE;
}
