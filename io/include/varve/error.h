/* How libvarve-reader and libvarve-client report failure.
 *
 * A call that can fail returns a status and fills in a varve_error that the caller owns. The
 * error may be NULL. The libraries never print, exit or install signal handlers.
 */
#ifndef VARVE_ERROR_H
#define VARVE_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases may add values: treat one that you do not know as a failure. */
typedef enum varve_status {
    VARVE_OK = 0,
    VARVE_INVALID = 1,          /* a wrong argument, schema or request */
    VARVE_BAD_QUERY = 2,        /* a mistake in the query language, with its position */
    VARVE_REJECTED = 3,         /* some records were refused, so nothing was committed */
    VARVE_LIMIT = 4,            /* past a stated limit */
    VARVE_NOT_FOUND = 5,        /* no such index, key, segment or job */
    VARVE_EXISTS = 6,           /* the index exists already */
    VARVE_CORRUPT = 7,          /* a file of the index is missing or damaged */
    VARVE_TOO_NEW = 8,          /* written by a later release */
    VARVE_IO = 9,               /* the system refused an operation */
    VARVE_NO_SPACE = 10,        /* the disk or the quota is full */
    VARVE_NO_MEMORY = 11,       /* an allocation failed */
    VARVE_DENIED = 12,          /* no permission */
    VARVE_BUSY = 13,            /* another daemon holds the index */
    VARVE_TIMEOUT = 14,         /* the time allowed has passed */
    VARVE_CANCELLED = 15,       /* by request, or because the daemon is stopping */
    VARVE_UNAVAILABLE = 16,     /* no daemon answers; nothing was committed */
    VARVE_UNKNOWN_OUTCOME = 17, /* the commit either happened wholly or not at all */
    VARVE_DROPPED = 18,         /* the index has been dropped */
    VARVE_FORKED = 19,          /* the object belongs to the parent of this process */
} varve_status;

typedef struct varve_error {
    varve_status status;
    /* UTF-8, free of control characters: names the object, the cause and any remedy. */
    char message[1020];
} varve_error;

#ifdef __cplusplus
}
#endif

#endif
