/* It reads the edges three times: to choose the terms, to count each item's, and to store them. */
#include "compaction/reordering/graph.h"

#include <inttypes.h>

#include "compaction/reordering/edges.h"

#define LEFT_OUT UINT32_MAX
/* Terms are left out in classes, by the width of their count. */
#define CLASSES 33
#define EDGES_BETWEEN_REPORTS (UINT64_C(1) << 20)

struct graph_builder {
    struct graph *graph;
    struct edge_source source;
    struct graph_budget budget;
    const struct progress *progress;
    uint64_t unreported_edges;
    /* Of uint32_t, by the source's numbers: how many items have each term; then the graph's number
     * for it. */
    struct buffer terms;
};

static void graph_builder_clear(struct graph_builder *builder)
{
    edge_source_clear(&builder->source);
    buffer_clear(&builder->terms);
}

/* What is held before any edge is. */
static uint64_t fixed_bytes(const struct graph_builder *builder)
{
    return (builder->graph->item_count + UINT64_C(2)) *
               (sizeof(uint64_t) + builder->budget.bytes_per_item) +
           builder->terms.capacity + numbering_bytes(&builder->source.dimensions);
}

static varve_status pass_edges(struct graph_builder *builder, size_t count, varve_error *err)
{
    uint64_t needed = fixed_bytes(builder);
    if (needed > builder->budget.bytes)
        return fail(err, VARVE_LIMIT,
                    "reordering field %s needs a reorder-memory-budget-mb of at least %" PRIu64
                    ", and perhaps more; it is %" PRIu64,
                    QUOTED(builder->source.fields[0]->name), divide_up(needed, MIB),
                    divide_up(builder->budget.bytes, MIB));
    builder->unreported_edges += count;
    if (builder->unreported_edges < EDGES_BETWEEN_REPORTS)
        return VARVE_OK;
    builder->unreported_edges = 0;
    return progress_advance(builder->progress, 0, err);
}

static varve_status count_terms(void *context, const struct edge *edges, size_t count,
                                varve_error *err)
{
    struct graph_builder *builder = context;
    for (size_t i = 0; i < count; i++) {
        while (edges[i].term >= BUFFER_COUNT(&builder->terms, uint32_t)) {
            buffer_u32(&builder->terms, 0);
            TRY(buffer_check(&builder->terms, err));
        }
        BUFFER_ITEMS(&builder->terms, uint32_t)[edges[i].term]++;
    }
    return pass_edges(builder, count, err);
}

/* The rarest are kept first, since they say most about an item for the memory that they take. */
static void choose_terms(struct graph_builder *builder)
{
    uint32_t *terms = BUFFER_ITEMS(&builder->terms, uint32_t);
    size_t count = BUFFER_COUNT(&builder->terms, uint32_t);
    uint64_t room = builder->budget.bytes - fixed_bytes(builder);
    uint64_t class_bytes[CLASSES] = {0};
    for (size_t i = 0; i < count; i++)
        class_bytes[bit_width(terms[i])] +=
            terms[i] * sizeof(uint32_t) + builder->budget.bytes_per_term;
    unsigned last = 2;
    for (; last + 1 < CLASSES && class_bytes[last] <= room; last++)
        room -= class_bytes[last];
    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = terms[i] * sizeof(uint32_t) + builder->budget.bytes_per_term;
        bool takes_room = bit_width(terms[i]) == last && bytes <= room;
        room -= takes_room ? bytes : 0;
        bool is_kept = takes_room || (terms[i] > 1 && bit_width(terms[i]) < last);
        terms[i] = is_kept ? builder->graph->term_count++ : LEFT_OUT;
    }
}

/* An item's count goes two entries up, and its next place is kept one up; so storing the edges
 * leaves each start where it belongs. */
static varve_status add_edges(void *context, const struct edge *edges, size_t count,
                              varve_error *err)
{
    struct graph_builder *builder = context;
    struct graph *graph = builder->graph;
    for (size_t i = 0; i < count; i++) {
        uint32_t term = u32_at(builder->terms.data, edges[i].term);
        if (term != LEFT_OUT && graph->terms)
            graph->terms[graph->starts[edges[i].item + 1]++] = term;
        else if (term != LEFT_OUT)
            graph->starts[edges[i].item + 2]++;
    }
    return pass_edges(builder, count, err);
}

varve_status graph_build(struct graph *graph, const struct segment *segment,
                         const struct field *const *fields, size_t field_count,
                         struct graph_budget budget, const struct progress *progress,
                         varve_error *err)
{
    SCOPED(graph_builder) builder = {.graph = graph,
                                     .source = {segment, fields, field_count, {0}},
                                     .budget = budget,
                                     .progress = progress};
    size_t items = graph->item_count = edge_source_items(&builder.source);
    TRY(pass_edges(&builder, 0, err));
    TRY(edge_source_read(&builder.source, count_terms, &builder, err));
    choose_terms(&builder);

    graph->starts = calloc(items + 2, sizeof *graph->starts);
    if (!graph->starts)
        return fail_memory(err);
    TRY(edge_source_read(&builder.source, add_edges, &builder, err));
    for (size_t i = 1; i < items + 2; i++)
        graph->starts[i] += graph->starts[i - 1];
    graph->terms = malloc((graph->starts[items + 1] + 1) * sizeof *graph->terms);
    if (!graph->terms)
        return fail_memory(err);
    return edge_source_read(&builder.source, add_edges, &builder, err);
}

void graph_clear(struct graph *graph)
{
    free(graph->starts);
    free(graph->terms);
}
