#include "libreader/search/scratch.h"

#define KEPT_POSITIONS_BYTES (64 * KIB)

varve_status scratch_take(struct scratch_pool *pool, struct scratch **out, varve_error *err)
{
    LOCKED(&pool->lock);
    struct scratch *scratch = pool->idle ? pool->idle : calloc(1, sizeof *scratch);
    if (!scratch)
        return fail_memory(err);
    pool->idle = scratch->next;
    scratch->pool = pool;
    *out = scratch;
    return VARVE_OK;
}

void scratch_return(struct scratch *scratch)
{
    arena_reset(&scratch->query_arena);
    arena_reset(&scratch->segment_arena);
    document_reader_reset(&scratch->documents);
    if (scratch->positions.capacity > KEPT_POSITIONS_BYTES)
        buffer_clear(&scratch->positions);
    LOCKED(&scratch->pool->lock);
    scratch->next = scratch->pool->idle;
    scratch->pool->idle = scratch;
}

void scratch_pool_trim(struct scratch_pool *pool)
{
    LOCKED(&pool->lock);
    while (pool->idle) {
        struct scratch *scratch = pool->idle;
        pool->idle = scratch->next;
        arena_clear(&scratch->query_arena);
        arena_clear(&scratch->segment_arena);
        buffer_clear(&scratch->positions);
        document_reader_clear(&scratch->documents);
        free(scratch);
    }
}
