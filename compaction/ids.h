/* A small set of segment IDs, in a buffer. */
#pragma once

#include "io/base/buffer.h"

/* False if memory ran out. Unlike other buffers, the set stays usable. */
static inline bool ids_reserve(struct buffer *ids, size_t count)
{
    ids->failed = false;
    return buffer_reserve(ids, count * sizeof(uint64_t)) != NULL;
}

static inline bool ids_add(struct buffer *ids, uint64_t id)
{
    if (!ids_reserve(ids, 1))
        return false;
    buffer_u64(ids, id);
    return true;
}

static inline bool ids_contain(const struct buffer *ids, uint64_t id)
{
    for (size_t i = 0; i < BUFFER_COUNT(ids, uint64_t); i++)
        if (BUFFER_ITEMS(ids, uint64_t)[i] == id)
            return true;
    return false;
}

static inline void ids_remove(struct buffer *ids, uint64_t id)
{
    for (size_t i = BUFFER_COUNT(ids, uint64_t); i-- > 0;)
        if (BUFFER_ITEMS(ids, uint64_t)[i] == id)
            buffer_remove(ids, i * sizeof id, sizeof id);
}
