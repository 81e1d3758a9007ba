/* Public structs begin with their size, so that they can grow between releases. */
#pragma once

#include "io/base/error.h"

static inline varve_status options_check_size(size_t size, varve_error *err)
{
    if (size < sizeof size)
        return fail(err, VARVE_INVALID, "set the struct's size member to its sizeof");
    return VARVE_OK;
}

/* Copies the caller's struct, which may be NULL or from another release, over a zeroed `own`. */
static inline varve_status options_copy(void *own, size_t own_size, const void *given,
                                        varve_error *err)
{
    memset(own, 0, own_size);
    if (!given)
        return VARVE_OK;
    size_t size = *(const size_t *)given;
    TRY(options_check_size(size, err));
    for (size_t i = own_size; i < size; i++)
        if (((const uint8_t *)given)[i] != 0)
            return fail(err, VARVE_TOO_NEW, "an option is newer than this library; upgrade varve");
    memcpy(own, given, LESSER(size, own_size));
    return VARVE_OK;
}
