/* Saying why the kernel refused a step of tracing. */
#pragma once

#include "io/base/error.h"

/* `number` is the errno value of the step, which `what` names. If it means that permission was
 * refused, the message names the capabilities that this process lacks. */
varve_status fail_to_trace(varve_error *err, int number, const char *what);
