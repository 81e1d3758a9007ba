/* What the ways of searching a sparse field share: a segment's records, and how one that scores
 * well brings its row among the best. */
#pragma once

#include "libreader/collect/top.h"
#include "libreader/near/parts.h"
#include "libreader/sparse/records.h"

struct sparse_search {
    const struct near_search *near;
    struct top *top;
    varve_pruning *pruning;
    /* Every part's failures go here. */
    varve_error error;
};

struct sparse_part {
    const struct near_part *near;
    /* NULL if nothing in it can match. */
    struct records *records;
    /* Only where a row may have several vectors: the rows that have been scored whole, and a second
     * matcher to score them with. */
    uint64_t *scored_rows;
    struct records *for_rows;
};

/* It lies in the scratch's arena for segments. */
varve_status sparse_part_open(struct sparse_search *search, const struct near_part *near,
                              struct sparse_part *part, varve_error *err);
/* Adds its blocks to the search's count. */
void sparse_part_close(struct sparse_search *search, const struct sparse_part *part);
/* The rows of these records that are allowed may then be among the best. */
void sparse_part_offer(struct sparse_search *search, const struct sparse_part *part,
                       const struct matches *found);
/* Both score every allowed row. The first suits few of them, and the second many. */
void sparse_part_score_each_row(struct sparse_search *search, const struct sparse_part *part);
void sparse_part_score_all(struct sparse_search *search, const struct sparse_part *part);

/* Searches all the parts of a field with the method bmp together, by block-max pruning. */
varve_status bmp_collect(struct sparse_search *search, varve_error *err);
