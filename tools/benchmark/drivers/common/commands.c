#include "tools/benchmark/drivers/common/commands.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/base/buffer.h"
#include "tools/benchmark/drivers/common/measure.h"

/* Collected in memory, so that no write to the harness falls between two timed steps. */
static struct buffer reply;

void reply_number(uint64_t number)
{
    buffer_printf(&reply, "%s%" PRIu64, reply.size > 0 ? "\t" : "", number);
}

void reply_text(const char *text)
{
    buffer_printf(&reply, "%s%s", reply.size > 0 ? "\t" : "", text);
}

static const struct command *find_command(const struct command *commands, const char *name,
                                          size_t argument_count)
{
    for (size_t i = 0; commands[i].name; i++) {
        if (strcmp(commands[i].name, name) == 0 && argument_count >= commands[i].least_arguments)
            return &commands[i];
    }
    errx(EXIT_FAILURE, "no command \"%s\" takes %zu arguments", name, argument_count);
}

static void answer(const struct command *commands, char *line)
{
    varve_error error;
    SCOPED(buffer) arguments = {0};
    const char *name = strsep(&line, "\t");
    char *argument;
    do {
        argument = strsep(&line, "\t");
        BUFFER_PUSH(&arguments, argument);
    } while (argument);
    must(buffer_check(&arguments, &error), &error);

    const struct command *command =
        find_command(commands, name, BUFFER_COUNT(&arguments, char *) - 1);
    buffer_reset(&reply);
    uint64_t start_ns = monotonic_ns();
    command->run(BUFFER_ITEMS(&arguments, char *));
    if (command->timed)
        reply_number(monotonic_ns() - start_ns);
    buffer_u8(&reply, '\n');
    must(buffer_check(&reply, &error), &error);
    fwrite(reply.data, 1, reply.size, stdout);
    fflush(stdout);
}

void answer_commands(const struct command *commands)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        answer(commands, line);
    }
}
