/* Checks the checksums of all that a selection reads. A search does not, since its answer passes; a
 * delete by filter must. */
#pragma once

#include "libreader/search/plan.h"

varve_status check_plan_inputs(const struct plan *plan, varve_error *err);
varve_status check_soft_deletes(const struct segment_state *state, varve_error *err);
