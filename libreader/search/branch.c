#include "libreader/search/branch.h"

#include "libreader/near/near.h"
#include "libreader/search/best.h"
#include "libreader/search/hit_chunks.h"

varve_status branch_rank(struct branch *branch, const struct plan *plan, uint64_t wanted,
                         varve_error *err)
{
    struct top *top = &branch->top;
    TRY(top_open(top, LESSER(wanted, plan->view->live_rows), &plan->scratch->query_arena, err));
    if (top->capacity == 0)
        return VARVE_OK;
    return branch->near ? near_collect(plan, branch->near, top, &branch->pruning, err)
                        : find_best(top, plan, branch->summaries, err);
}

bool branch_has_chunks(const struct branch *branch, const struct plan *plan)
{
    return branch->near ? branch->near->field->multi : plan->chunk_leaves > 0;
}

varve_status branch_name_chunks(const struct branch *branch, const struct plan *plan,
                                const struct top_entry *entries, size_t count, struct arena *arena,
                                struct hit_chunks *chunks, varve_error *err)
{
    if (!branch->near)
        return name_hit_chunks(plan, entries, count, arena, chunks, err);
    for (size_t i = 0; i < count; i++)
        TRY(near_name_chunks(plan, branch->near, &entries[i], arena, &chunks[i], err));
    return VARVE_OK;
}
