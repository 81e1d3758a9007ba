/* The working memory of one call, kept between calls so that a search allocates next to nothing. */
#pragma once

#include "libreader/view/document.h"

struct scratch {
    struct scratch_pool *pool;
    struct scratch *next;
    /* What lasts for a whole search, and what lasts for one segment. */
    struct arena query_arena;
    struct arena segment_arena;
    struct buffer positions;
    struct document_reader documents;
};

struct scratch_pool {
    pthread_mutex_t lock;
    struct scratch *idle;
};

varve_status scratch_take(struct scratch_pool *pool, struct scratch **scratch, varve_error *err);
void scratch_return(struct scratch *scratch);
DEFINE_AUTO(scratch, scratch_return)

void scratch_pool_trim(struct scratch_pool *pool);
