/* Says why the system denied access: which group the user lacks, or who alone has it. */
#pragma once

#include <sys/stat.h>

#include "io/base/error.h"

struct account_name {
    char text[64];
};

/* Its number, if it has no name. */
struct account_name group_name_of(gid_t group);

/* If `status` is a denial of `path`, adds the reason to the message. `wanted` is S_IRGRP or
 * S_IWGRP. Returns `status`. */
varve_status explain_denial(varve_status status, const char *path, mode_t wanted, varve_error *err);
