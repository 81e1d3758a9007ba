#include "daemon/observe/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static _Atomic(enum log_level) least_urgent = LEVEL_INFO;

void log_set_level(enum log_level level)
{
    least_urgent = level;
}

/* The variable is inherited by processes whose output goes elsewhere, so it names the stream. */
static bool goes_to_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat info;
    char own[48];
    if (!stream || fstat(STDERR_FILENO, &info) < 0)
        return false;
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
    return strcmp(stream, own) == 0;
}

void log_format(enum log_level level, const char *format, ...)
{
    static const char *const priorities[] = {
        [LEVEL_ERROR] = SD_ERR, [LEVEL_WARNING] = SD_WARNING, [LEVEL_INFO] = SD_INFO};
    if (level > least_urgent)
        return;
    varve_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    /* That escapes any control character, so no name can begin a line of its own. */
    error_set(&line, VARVE_OK, "%s", line.message);
    fprintf(stderr, "%s%s\n", goes_to_journal() ? priorities[level] : "varved: ", line.message);
}
