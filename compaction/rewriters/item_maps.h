/* Where a rewrite puts what a section numbers in place of rows: chunks, vectors, or the places of
 * an order. Each follows its row, and those that are kept stay in their order. */
#pragma once

#include "compaction/rewriters/rewriter.h"

/* One that is made from another may borrow from it. */
struct item_maps {
    struct row_map maps[MOST_REWRITE_INPUTS];
    uint32_t counts[MOST_REWRITE_INPUTS];
    /* NULL where the map is borrowed. */
    uint64_t *kept[MOST_REWRITE_INPUTS];
    /* How many are kept in all. */
    uint32_t total;
    /* The memory that they take, with those that they were made from. */
    uint64_t bytes;
};

/* In each of these, `maps` is zeroed. */
void item_maps_of_rows(struct item_maps *maps, const struct rewrite *rewrite);
varve_status item_maps_of_vectors(struct item_maps *maps, const struct rewrite *rewrite,
                                  const struct field *field, varve_error *err);
/* For the places that the field's order gives to `items`. */
varve_status item_maps_of_places(struct item_maps *maps, const struct item_maps *items,
                                 const struct rewrite *rewrite, const struct field *field,
                                 varve_error *err);
varve_status item_maps_of_chunks(struct item_maps *maps, const struct item_maps *places,
                                 const struct rewrite *rewrite, const struct field *field,
                                 varve_error *err);
void item_maps_clear(struct item_maps *maps);
