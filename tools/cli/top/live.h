/* `top` on a terminal: redraws until a key or a signal ends it. */
#pragma once

#include "tools/cli/top/history.h"

/* `history` has its first survey. */
varve_status show_live(struct history *history, uint64_t interval_us, varve_error *err);
