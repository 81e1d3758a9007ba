#include "io/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "io/base/printable.h"

#define QUOTED_BYTES 64

void error_set(varve_error *err, varve_status status, const char *format, ...)
{
    if (!err)
        return;
    /* Formatted aside, since an argument may be the message that is being replaced. */
    char raw[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    err->status = status;
    printable_copy(err->message, sizeof err->message, bytes_of(raw));
}

static varve_status status_of_errno(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
        return VARVE_NO_SPACE;
    case ENOMEM:
        return VARVE_NO_MEMORY;
    case EACCES:
    case EPERM:
    case EROFS:
        return VARVE_DENIED;
    default:
        return VARVE_IO;
    }
}

varve_status error_set_system(varve_error *err, int number, const char *format, ...)
{
    char what[sizeof err->message];
    char cause[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    varve_status status = status_of_errno(number);
    error_set(err, status, "%s: %s", what, strerror_r(number, cause, sizeof cause));
    return status;
}

struct quoted quote(struct bytes text)
{
    size_t shown = LESSER(text.size, QUOTED_BYTES);
    while (shown > 0 && shown < text.size && (text.data[shown] & 0xC0) == 0x80)
        shown--;
    char safe[4 * QUOTED_BYTES + 1];
    printable_copy(safe, sizeof safe, bytes_at(text.data, shown));
    struct quoted quoted;
    snprintf(quoted.text, sizeof quoted.text, "\"%s%s\"", safe, shown < text.size ? "..." : "");
    return quoted;
}
