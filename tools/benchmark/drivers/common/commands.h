/* A C driver's side of the exchange that harness/process.py describes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct command {
    const char *name;
    /* The arguments end with NULL. */
    void (*run)(char **arguments);
    size_t least_arguments;
    /* The reply is how long the whole command took. */
    bool timed;
};

/* Until stdin ends. The list ends with a command that has no name. */
void answer_commands(const struct command *commands);

/* Each adds a word to the reply of the command that is running. */
void reply_number(uint64_t number);
void reply_text(const char *text);
