/* Making and passing on errors. Messages are made safe for terminals and logs as they are set. */
#pragma once

#include <varve/error.h>

#include "io/base/bytes.h"

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define TRY(call)                    \
    do {                             \
        varve_status tried = (call); \
        if (tried != VARVE_OK)       \
            return tried;            \
    } while (0)

/* These are macros so that the compiler and the analyser see that they never give VARVE_OK. */
#define fail(err, status, ...) (error_set(err, status, __VA_ARGS__), (status))
#define fail_memory(err) fail(err, VARVE_NO_MEMORY, "out of memory")
/* Appends the system's words for the errno value `number`. */
#define fail_system(err, number, ...) as_failure(error_set_system(err, number, __VA_ARGS__))

void error_set(varve_error *err, varve_status status, const char *format, ...) PRINTF_LIKE(3, 4);
varve_status error_set_system(varve_error *err, int number, const char *format, ...)
    PRINTF_LIKE(3, 4);

static inline varve_status as_failure(varve_status status)
{
    return status != VARVE_OK ? status : VARVE_IO;
}

/* Passes on an error that was kept for later; VARVE_OK if there is none. */
static inline varve_status error_copy(varve_error *err, const varve_error *kept)
{
    if (err && kept->status != VARVE_OK)
        *err = *kept;
    return kept->status;
}

/* A user's text in double quotes, shortened if long, for use in a message. */
struct quoted {
    char text[272];
};
struct quoted quote(struct bytes text);
#define QUOTED(bytes) (quote(bytes).text)
