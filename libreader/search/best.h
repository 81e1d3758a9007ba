/* Finds the rows that score best for a plan's text or query. Ties go to the earlier row. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/search/summaries.h"

/* `top` is open, has room for a row, and ends up sorted. Unless `summaries` is NULL, some segments
 * may be added to them. */
varve_status find_best(struct top *top, const struct plan *plan, struct summaries *summaries,
                       varve_error *err);
