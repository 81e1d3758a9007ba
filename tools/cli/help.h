/* Help, made from the tables of verbs and options. */
#pragma once

#include "tools/cli/verbs.h"

/* The list of verbs, if `verb` is NULL. */
varve_status help_print(const struct verb *verb, varve_error *err);

/* Two short lines on standard error, to follow a message about wrong usage. */
void help_remind(const struct verb *verb);
