/* Makes one ranking of several branches' candidates, and says how each hit did in them. */
#pragma once

#include "libreader/search/branch.h"

#define DEFAULT_CANDIDATES 100

struct fusion {
    const struct plan *plan;
    const struct branch *branches;
    uint32_t branch_count;
    /* Every branch's candidates, in order of segment, row and branch. */
    struct vote *votes;
    size_t vote_count;
};

varve_status fusion_check(const varve_request *request, varve_error *err);

static inline uint32_t fusion_candidates(const varve_request *request)
{
    return request->candidates > 0 ? request->candidates : DEFAULT_CANDIDATES;
}

/* The caller has set the first three members, and ranked the branches. Fills `top`, best first. */
varve_status fusion_rank(struct fusion *fusion, uint64_t wanted, struct top *top, varve_error *err);
/* Gives the hits their branches and their chunks. `entries` are the hits'. */
varve_status fusion_explain(const struct fusion *fusion, const struct top_entry *entries,
                            varve_results *results, varve_error *err);
