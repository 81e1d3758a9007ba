#include "libreader/near/query.h"

#include "io/base/options.h"
#include "libreader/query/suggest.h"

static varve_status find_field(const struct schema *schema, const char *given,
                               const struct field **field, varve_error *err)
{
    struct bytes name = bytes_of(given ? given : "");
    *field = schema_find(schema, name);
    if (!*field)
        return fail(err, VARVE_INVALID, "near: the schema has no field %s%s", QUOTED(name),
                    suggest_field(schema, name).text);
    if (!field_is_vector(*field))
        return fail(err, VARVE_INVALID,
                    "near: field %s has the type %s, not dense, binary or sparse; a schema can "
                    "give it that type",
                    QUOTED(name), field_types[(*field)->type].name);
    return VARVE_OK;
}

static varve_status check_sparse(const struct field *field, const varve_near *near,
                                 varve_error *err)
{
    if (near->bits || (near->values && !near->dimensions) ||
        (near->value_count > 0 && !near->values))
        return fail(
            err, VARVE_INVALID,
            "it is sparse, so the vector has dimensions and their weights, as in {\"17\": 0.4}");
    if (near->value_count > MAX_SPARSE_QUERY_DIMENSIONS)
        return fail(err, VARVE_LIMIT,
                    "the vector has %zu dimensions, but the limit for a query is %d",
                    near->value_count, MAX_SPARSE_QUERY_DIMENSIONS);
    if (near->rerank > 0)
        return fail(err, VARVE_INVALID, "its scores are exact, so it takes no \"rerank\"");
    if (near->probes > 0 && field->vector.method != METHOD_BMP)
        return fail(err, VARVE_INVALID,
                    "the method maxscore is always exact, so it takes no \"probes\"");
    return VARVE_OK;
}

static varve_status check_options(const struct field *field, const varve_near *near,
                                  varve_error *err)
{
    if ((unsigned)near->combine > VARVE_COMBINE_AVG)
        return fail(err, VARVE_INVALID, "there is no such \"combine\"");
    if (near->has_weight && !(near->weight >= 0 && near->weight <= MAX_BOOST))
        return fail(err, VARVE_INVALID, "\"weight\" must be from 0 to %.0f", MAX_BOOST);
    if (field->type == FIELD_SPARSE)
        return check_sparse(field, near, err);
    if (field->type == FIELD_BINARY)
        return near->bits && !near->values
                   ? vector_check_bits(&field->vector, near->byte_count, err)
                   : fail(err, VARVE_INVALID,
                          "it is binary, so the vector is bits (base64 in JSON), not numbers");
    return near->values && !near->bits && !near->dimensions
               ? vector_check(&field->vector, near->values, near->value_count, err)
               : fail(err, VARVE_INVALID, "it is dense, so the vector is an array of numbers");
}

static varve_status copy_vector(struct near_query *query, struct arena *arena, varve_error *err)
{
    const struct vector_type *type = &query->field->vector;
    const varve_near *near = &query->options;
    struct bytes given = near->bits ? bytes_at(near->bits, near->byte_count)
                                    : bytes_at(near->values, near->value_count * sizeof(float));
    /* The kernels load a cache line at a time, and may load one more. */
    uint8_t *copy = arena_zeroed(arena, given.size + 2 * (size_t)CACHE_LINE_BYTES);
    if (!copy)
        return fail_memory(err);
    query->vector = memcpy(copy + -(uintptr_t)copy % CACHE_LINE_BYTES, given.data, given.size);
    if (type->metric == METRIC_COSINE)
        vector_normalise(query->vector, type->dim);
    return VARVE_OK;
}

static varve_status copy_sparse(struct near_query *query, struct arena *arena, varve_error *err)
{
    const varve_near *near = &query->options;
    struct sparse_vector sorted;
    TRY(sparse_sort(&(struct sparse_vector){near->dimensions, near->values, near->value_count},
                    ENCODING_F32, arena, &sorted, err));
    uint32_t *dimensions = ARENA_ARRAY(arena, uint32_t, sorted.count);
    float *weights = ARENA_ARRAY(arena, float, sorted.count);
    if (!dimensions || !weights)
        return fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        dimensions[count] = sorted.dimensions[i];
        weights[count] = sorted.weights[i];
        count += sorted.weights[i] > 0;
    }
    query->sparse = (struct sparse_vector){dimensions, weights, count};
    return VARVE_OK;
}

static varve_status open_one(const varve_near *given, const struct schema *schema,
                             struct arena *arena, struct near_query *query, varve_error *err)
{
    TRY(options_copy(&query->options, sizeof query->options, given, err));
    TRY(find_field(schema, query->options.field, &query->field, err));
    varve_error cause;
    varve_status status = check_options(query->field, &query->options, &cause);
    if (status == VARVE_OK)
        status =
            (query->field->type == FIELD_SPARSE ? copy_sparse : copy_vector)(query, arena, &cause);
    return status == VARVE_OK
               ? VARVE_OK
               : fail(err, status, "near: field %s: %s", QUOTED(query->field->name), cause.message);
}

varve_status near_queries_open(const varve_request *request, const struct schema *schema,
                               struct arena *arena, const struct near_query **out, uint32_t *count,
                               varve_error *err)
{
    for (*count = 0; request->near && request->near[*count]; ++*count)
        if (*count == MAX_NEARS)
            return fail(err, VARVE_LIMIT, "a request has at most %d of \"near\"", MAX_NEARS);
    if (*count == 0)
        return VARVE_OK;
    if (request->sort && *request->sort)
        return fail(err, VARVE_INVALID, "\"near\" puts the nearest first, so it takes no \"sort\"");
    struct near_query *queries = arena_zeroed(arena, *count * sizeof *queries);
    if (!queries)
        return fail_memory(err);
    for (uint32_t i = 0; i < *count; i++)
        TRY(open_one(request->near[i], schema, arena, &queries[i], err));
    *out = queries;
    return VARVE_OK;
}
