#include "tools/cli/top/screen.h"

#include <sys/ioctl.h>

#include "tools/cli/human.h"
#include "tools/cli/print.h"

#define USUAL_ROWS 24

/* The alternate screen, the cursor, and wrapping, which is off in case the terminal takes some
 * character to be wider than we do. */
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define GO_TO_ROW_AND_ERASE_IT "\033[%zuH\033[K"

bool screen_is_possible(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

struct area screen_area(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct area){terminal_columns(STDOUT_FILENO), size.ws_row ? size.ws_row : USUAL_ROWS};
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void take(struct screen *screen, struct buffer *out)
{
    screen->is_taken = true;
    buffer_text(out, TAKE_SCREEN);
    screen->reads_keys = tcgetattr(STDIN_FILENO, &screen->usual) == 0;
    if (!screen->reads_keys)
        return;
    struct termios keys = screen->usual;
    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);
}

varve_status screen_draw(struct screen *screen, const struct buffer *lines, varve_error *err)
{
    if (is_in_background())
        return VARVE_OK;
    SCOPED(buffer) out = {.failed = lines->failed};
    if (!screen->is_taken)
        take(screen, &out);
    /* No newline is sent, so nothing can scroll. */
    struct bytes rest = buffer_contents(lines);
    size_t rows = screen_area().rows;
    for (size_t row = 1; row <= rows; row++) {
        buffer_printf(&out, GO_TO_ROW_AND_ERASE_IT, row);
        buffer_bytes(&out, take_line(&rest));
    }
    return print_buffer(&out, err);
}

void screen_clear(struct screen *screen)
{
    SCOPED(buffer) out = {0};
    buffer_text(&out, screen->is_taken ? LEAVE_SCREEN : "");
    print_buffer(&out, NULL);
    if (screen->reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &screen->usual);
    *screen = (struct screen){0};
}
