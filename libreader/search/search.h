/* Answers one request from one generation. */
#pragma once

#include <varve/reader.h>

#include "libreader/match/deadline.h"
#include "libreader/search/scratch.h"
#include "libreader/view/view.h"

/* What the daemon allows a search, in place of the request's own timeout. */
struct search_allowance {
    struct deadline deadline;
    size_t most_hit_bytes;
};

/* `allowance` may be NULL. */
varve_status search_view(const struct view *view, const varve_request *request,
                         const struct search_allowance *allowance, struct scratch *scratch,
                         varve_results **results, varve_error *err);
