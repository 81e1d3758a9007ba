/* Many small allocations that end together. */
#pragma once

#include "io/base/bytes.h"

struct arena {
    struct arena_chunk *chunks;
    uint8_t *next;
    size_t left;
    /* All that the chunks hold, used or not. */
    size_t total_bytes;
};

/* Uninitialised, and aligned to 16 bytes; NULL on failure. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t size);
/* A copy that ends with a NUL; its data is NULL on failure. */
struct bytes arena_copy(struct arena *arena, struct bytes bytes);
/* Ends every allocation, but keeps a modest chunk for the next round. */
void arena_reset(struct arena *arena);
void arena_clear(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
