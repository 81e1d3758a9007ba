/* Tells each hit which of its chunks matched. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/search/plan.h"
#include "libreader/search/results.h"

/* `entries` has one for each of the results' hits. */
varve_status name_hit_chunks(const struct plan *plan, const struct top_entry *entries,
                             varve_results *results, varve_error *err);

/* Sorts `found`, which holds struct scored_chunk, and copies the best to the arena. */
varve_status hit_chunks_keep_best(struct buffer *found, struct arena *arena,
                                  struct hit_chunks *kept, varve_error *err);
