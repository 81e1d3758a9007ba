#include "tools/benchmark/drivers/varve/vectors/searches.h"

#include "io/base/buffer.h"
#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"

static void set_query(varve_near *near, const struct vector_file *queries, size_t query)
{
    if (queries->is_binary) {
        near->bits = vector_file_at(queries, query);
        near->byte_count = queries->bytes_each;
    } else {
        near->values = vector_file_at(queries, query);
        near->value_count = queries->dim;
    }
}

static void search(varve_reader *reader, const varve_request *request, struct buffer *keys)
{
    varve_snapshot *snapshot;
    varve_results *results;
    varve_error error;
    must(varve_reader_snapshot(reader, &snapshot, &error), &error);
    must(varve_snapshot_search(snapshot, request, &results, &error), &error);
    varve_snapshot_release(snapshot);
    for (size_t i = 0; i < varve_results_count(results); i++) {
        buffer_text(keys, varve_results_hit(results, i)->key);
        buffer_u8(keys, ' ');
    }
    varve_results_free(results);
}

void answer_searches(varve_reader *reader, const struct vector_file *queries,
                     const struct searches *searches)
{
    static const char *const no_fields[] = {NULL};
    varve_near near = {
        .size = sizeof near,
        .field = "vector",
        .probes = searches->probes,
        .rerank = searches->rerank,
    };
    const varve_near *const nears[] = {&near, NULL};
    varve_request request = {
        .size = sizeof request,
        .near = nears,
        .filter = searches->filter,
        .fields = no_fields,
        .limit = TOP_HITS,
    };
    SCOPED(buffer) pages = {0};
    uint64_t start_ns = monotonic_ns();
    for (size_t i = 0; i < searches->count; i++) {
        if (i > 0)
            buffer_u8(&pages, '\t');
        set_query(&near, queries, i);
        search(reader, &request, &pages);
    }
    reply_number(monotonic_ns() - start_ns);

    varve_error error;
    AUTO_FREE char *text = NULL;
    must(buffer_take_string(&pages, &text, &error), &error);
    reply_text(text);
}
