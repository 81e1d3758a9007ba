/* The terminal while `top` has it: the alternate screen, no cursor, and keys without echo. */
#pragma once

#include <termios.h>

#include "tools/cli/top/layout.h"

struct screen {
    bool is_taken;
    /* Whether standard input is a terminal that we have changed from `usual`. */
    bool reads_keys;
    struct termios usual;
};

/* False if standard output cannot be drawn over. */
bool screen_is_possible(void);

struct area screen_area(void);

/* Takes the terminal if need be, and replaces what it shows with these lines. A process in the
 * background draws nothing. */
varve_status screen_draw(struct screen *screen, const struct buffer *lines, varve_error *err);

/* Gives the terminal back as it was. */
void screen_clear(struct screen *screen);
