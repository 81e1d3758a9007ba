/* The varve command: parses the line, runs its verb, and turns the outcome into an exit status. */
#include <fcntl.h>

#include "tools/cli/help.h"
#include "tools/cli/print.h"

#define EXIT_USAGE 2

/* If a standard stream were closed, a socket or a file of the index would get its number, and then
 * our output. Each stand-in is opened the wrong way round, so that using it still fails. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static varve_status run(struct command *command, varve_error *err)
{
    if (command_has(command, OPTION_HELP))
        return help_print(command->verb, err);
    if (command_has(command, OPTION_VERSION))
        return print_line(bytes_of("varve " VARVE_VERSION), err);
    return command->verb->run(command, err);
}

static void report(const struct command *command, const varve_error *err)
{
    if (command_has(command, OPTION_JSON) && !command->failure_shown)
        print_json_error(err, NULL);
    print_flush(NULL);
    print_message("varve: %s", err->message);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    SCOPED(command) command = {0};
    varve_error err = {0};
    if (command_parse(&command, argv + (argc > 0), &err) != VARVE_OK) {
        report(&command, &err);
        help_remind(command.verb);
        return EXIT_USAGE;
    }
    if (run(&command, &err) != VARVE_OK || print_flush(&err) != VARVE_OK) {
        report(&command, &err);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
