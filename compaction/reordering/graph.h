/* Which items have which terms, in memory, for reordering. A term is a word of a text field, or a
 * dimension of a sparse one. */
#pragma once

#include "io/base/progress.h"
#include "io/format/segment/segment.h"

struct graph {
    uint32_t item_count;
    uint32_t term_count;
    /* Item i has the terms from starts[i] up to starts[i + 1]. */
    uint64_t *starts;
    uint32_t *terms;
};

/* The caller's share of the memory, for each item and each term. */
struct graph_budget {
    uint64_t bytes;
    uint64_t bytes_per_item;
    uint64_t bytes_per_term;
};

/* `fields` are one field with the method bmp, or any text fields, and each has its section. Items
 * are numbered by their places in the first one's order. Terms that only one item has are left out,
 * and so are the commonest, as far as the budget needs. `graph` is zeroed. */
varve_status graph_build(struct graph *graph, const struct segment *segment,
                         const struct field *const *fields, size_t field_count,
                         struct graph_budget budget, const struct progress *progress,
                         varve_error *err);
void graph_clear(struct graph *graph);
