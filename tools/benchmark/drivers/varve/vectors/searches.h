/* Asking for the neighbours of one query after another. */
#pragma once

#include <varve/reader.h>

#include "tools/benchmark/drivers/varve/vectors/vector_file.h"

struct searches {
    size_t count;
    uint32_t probes;
    uint32_t rerank;
    /* May be NULL. */
    const char *filter;
};

/* Replies with the time of all, and then with each one's keys. */
void answer_searches(varve_reader *reader, const struct vector_file *queries,
                     const struct searches *searches);
