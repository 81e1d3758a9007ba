/* varved: reads its options, and runs the server. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "daemon/observe/log.h"
#include "daemon/server/server.h"
#include "io/base/flags.h"

#define EXIT_USAGE 2

static const char usage[] =
    "Usage: varved --root DIR [OPTION...]\n"
    "\n"
    "Serves the indexes under DIR, in the foreground, until SIGTERM. It listens on\n"
    "DIR/varve.sock and DIR/search.sock, or on the sockets that systemd passes.\n"
    "\n"
    "  --root DIR                       each subfolder is an index; made if missing\n"
    "  --config FILE                    settings as NAME = VALUE, with the names of these\n"
    "                                   flags, which override it; SIGHUP reads it again\n"
    "  --check-config                   only check the settings\n"
    "  --write-group NAME               the group of varve.sock (default: that of DIR)\n"
    "  --compaction-threshold RATIO     compact a segment once this share of its rows is\n"
    "                                   dead; 0 never does (default 0.3)\n"
    "  --compaction-cooldown SECONDS    the pause between two such compactions of an index\n"
    "                                   (default 60)\n"
    "  --compaction-memory-budget-mb N  the working memory of one rewrite (default 256)\n"
    "  --compaction-rate-mb N           the most MiB a second that large background rewrites\n"
    "                                   read; 0 for no limit (default 256)\n"
    "  --tidying-share RATIO            the share of the time for each kind of extra merging\n"
    "                                   and folding under readers; 0 for none (default 0.1)\n"
    "  --reorder-budget SECONDS         the time for one pass of reordering, in the background\n"
    "                                   or after a merge; 0 for none of those (default 30)\n"
    "  --reorder-memory-budget-mb N     the working memory of one pass (default 1024)\n"
    "  --bulk-nice N                    how far large builds and rewrites give way to other\n"
    "                                   threads, from 0 to 19 (default 10)\n"
    "  --search-timeout SECONDS         the longest search on the socket (default 30)\n"
    "  --io-backend auto|uring|posix    auto takes io_uring unless the kernel refuses it\n"
    "  --metrics on|off                 time events, for metrics and probes (default on)\n"
    "  --log-level error|warning|info   the least urgent lines to log (default info)\n"
    "  --private NAME                   serve only this index, to the socket that is standard\n"
    "                                   input; clients start such a daemon themselves\n"
    "  --help, --version\n"
    "\n"
    "Example: varved --root ~/indexes\n";

/* The options that are not settings follow those that are. */
enum {
    OPTION_CONFIG = SETTING_COUNT,
    OPTION_CHECK_CONFIG,
    OPTION_PRIVATE,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

struct arguments {
    struct server_options server;
    bool only_checks;
    /* Set for --help and --version. */
    const char *only_print;
};

static void take_option(struct arguments *arguments, int option)
{
    if (option < SETTING_COUNT)
        arguments->server.sources.flags[option] = optarg;
    else if (option == OPTION_CONFIG)
        arguments->server.sources.file = optarg;
    else if (option == OPTION_CHECK_CONFIG)
        arguments->only_checks = true;
    else if (option == OPTION_PRIVATE)
        arguments->server.private_index = optarg;
    else
        arguments->only_print = option == OPTION_HELP ? usage : "varved " VARVE_VERSION "\n";
}

static varve_status read_flags(struct arguments *arguments, int count, char **words,
                               varve_error *err)
{
    struct option options[OPTION_COUNT + 1] = {
        [OPTION_CONFIG] = {"config", required_argument, NULL, OPTION_CONFIG},
        [OPTION_CHECK_CONFIG] = {"check-config", no_argument, NULL, OPTION_CHECK_CONFIG},
        [OPTION_PRIVATE] = {"private", required_argument, NULL, OPTION_PRIVATE},
        [OPTION_HELP] = {"help", no_argument, NULL, OPTION_HELP},
        [OPTION_VERSION] = {"version", no_argument, NULL, OPTION_VERSION},
    };
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        options[id] = (struct option){setting_name(id), required_argument, NULL, (int)id};
    for (;;) {
        const char *word = words[optind];
        int found = getopt_long(count, words, "+:", options, NULL);
        if (found == -1)
            break;
        if (found == '?' || found == ':')
            return fail(err, VARVE_INVALID, "%s %s", QUOTED(bytes_of(word)),
                        found == '?' ? "is not an option" : "needs a value");
        TRY(flag_check_whole(words, &options[found], err));
        take_option(arguments, found);
    }
    if (optind < count)
        return fail(err, VARVE_INVALID, "%s is not an option", QUOTED(bytes_of(words[optind])));
    return VARVE_OK;
}

static varve_status read_arguments(struct arguments *arguments, int count, char **words,
                                   varve_error *err)
{
    TRY(read_flags(arguments, count, words, err));
    if (arguments->only_print)
        return VARVE_OK;
    TRY(settings_load(&arguments->server.settings, &arguments->server.sources, err));
    if (!arguments->only_checks && !*arguments->server.settings.root)
        return fail(err, VARVE_INVALID, "--root is missing");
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

int main(int count, char **words)
{
    struct arguments arguments = {0};
    varve_error error;
    if (read_arguments(&arguments, count, words, &error) != VARVE_OK) {
        log_format(LEVEL_ERROR, "%s; see `varved --help`", error.message);
        return EXIT_USAGE;
    }
    if (arguments.only_print)
        return fputs(arguments.only_print, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (arguments.only_checks)
        return EXIT_SUCCESS;
    raise_descriptor_limit();
    if (server_run(&arguments.server, &error) == VARVE_OK)
        return EXIT_SUCCESS;
    log_error(&error);
    return EXIT_FAILURE;
}
