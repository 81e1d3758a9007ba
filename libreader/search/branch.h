/* One ranking of a request's documents: by its text or query, or by one `near`. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/search/summaries.h"

struct branch {
    /* Unless NULL, they are of this branch's matches alone. */
    struct summaries *summaries;
    /* NULL for the text or query. */
    const struct near_query *near;
    struct top top;
    varve_pruning pruning;
};

/* Leaves in `top` the best rows, up to so many, and the best first. */
varve_status branch_rank(struct branch *branch, const struct plan *plan, uint64_t wanted,
                         varve_error *err);
bool branch_has_chunks(const struct branch *branch, const struct plan *plan);
/* `entries` are some of its rows. Each gets its best chunks, in `arena`. */
varve_status branch_name_chunks(const struct branch *branch, const struct plan *plan,
                                const struct top_entry *entries, size_t count, struct arena *arena,
                                struct hit_chunks *chunks, varve_error *err);
