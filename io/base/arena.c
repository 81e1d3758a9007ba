#include "io/base/arena.h"

#include <stdlib.h>

#include "io/base/limits.h"

#define ALIGNMENT 16
#define SMALLEST_CHUNK_BYTES (4 * KIB)
#define LARGEST_CHUNK_BYTES MIB

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    uint8_t data[];
};

static bool add_chunk(struct arena *arena, size_t needed)
{
    size_t size = GREATER(arena->total_bytes * 2, SMALLEST_CHUNK_BYTES);
    size = LESSER(size, LARGEST_CHUNK_BYTES);
    size = GREATER(size, needed);
    struct arena_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        return false;
    chunk->older = arena->chunks;
    chunk->size = size;
    *arena = (struct arena){chunk, chunk->data, size, arena->total_bytes + size};
    return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = round_up(GREATER(size, 1), ALIGNMENT);
    if (size > arena->left && !add_chunk(arena, size))
        return NULL;
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_zeroed(struct arena *arena, size_t size)
{
    void *memory = arena_alloc(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

struct bytes arena_copy(struct arena *arena, struct bytes bytes)
{
    uint8_t *copy = arena_alloc(arena, bytes.size + 1);
    if (!copy)
        return (struct bytes){0};
    if (bytes.size > 0)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return bytes_at(copy, bytes.size);
}

void arena_reset(struct arena *arena)
{
    struct arena_chunk *kept = arena->chunks;
    if (!kept || kept->size > LARGEST_CHUNK_BYTES) {
        arena_clear(arena);
        return;
    }
    arena->chunks = kept->older;
    arena_clear(arena);
    kept->older = NULL;
    *arena = (struct arena){kept, kept->data, kept->size, kept->size};
}

void arena_clear(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *older = arena->chunks->older;
        free(arena->chunks);
        arena->chunks = older;
    }
    *arena = (struct arena){0};
}
