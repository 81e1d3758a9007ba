/* Tells each hit which of its chunks matched. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/search/plan.h"
#include "libreader/search/results.h"

/* For the text or query. `chunks` has one for each entry, and their lists lie in `arena`. */
varve_status name_hit_chunks(const struct plan *plan, const struct top_entry *entries, size_t count,
                             struct arena *arena, struct hit_chunks *chunks, varve_error *err);

/* Sorts `found`, which holds struct scored_chunk, and copies the best to the arena. */
varve_status hit_chunks_keep_best(struct buffer *found, struct arena *arena,
                                  struct hit_chunks *kept, varve_error *err);
