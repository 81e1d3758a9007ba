/* Reads the pairs of a term and an item out of index sections. Terms are numbered as they come, and
 * alike in each reading. */
#pragma once

#include "io/base/numbering.h"
#include "io/base/progress.h"
#include "io/format/segment/segment.h"

struct edge {
    uint32_t term;
    uint32_t item;
};

typedef varve_status edge_visitor(void *context, const struct edge *edges, size_t count,
                                  varve_error *err);

struct edge_source {
    /* These three are as for graph_build. */
    const struct segment *segment;
    const struct field *const *fields;
    size_t field_count;
    struct numbering dimensions;
};

uint32_t edge_source_items(const struct edge_source *source);
varve_status edge_source_read(struct edge_source *source, edge_visitor *visit, void *context,
                              varve_error *err);
void edge_source_clear(struct edge_source *source);
