/* getopt_long takes any unambiguous start of a flag, which a later release's new flag could make
 * ambiguous. So programs refuse all but the whole name. */
#pragma once

#include <getopt.h>

#include "io/base/error.h"

/* After getopt_long has found `option`. */
static inline varve_status flag_check_whole(char *const *words, const struct option *option,
                                            varve_error *err)
{
    const char *word = words[optind - 1 - (optarg == words[optind - 1])];
    struct bytes name = bytes_at(word, strcspn(word, "="));
    if (name.size == strlen("--") + strlen(option->name))
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "%s is not an option; did you mean --%s?", QUOTED(name),
                option->name);
}
