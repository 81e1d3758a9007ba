#include "libreader/near/query.h"

#include "io/base/options.h"
#include "libreader/query/suggest.h"

static varve_status check_request(const varve_request *request, varve_error *err)
{
    if (request->near[1])
        return fail(err, VARVE_INVALID, "a request has at most one \"near\"");
    if ((request->text && *request->text) || request->query)
        return fail(err, VARVE_INVALID,
                    "\"near\" takes the place of \"text\" and \"query\"; to require words, give "
                    "them as the \"filter\"");
    if (request->sort && *request->sort)
        return fail(err, VARVE_INVALID, "\"near\" puts the nearest first, so it takes no \"sort\"");
    return VARVE_OK;
}

static varve_status find_field(const struct schema *schema, const char *given,
                               const struct field **field, varve_error *err)
{
    struct bytes name = bytes_of(given ? given : "");
    *field = schema_find(schema, name);
    if (!*field)
        return fail(err, VARVE_INVALID, "near: the schema has no field %s%s", QUOTED(name),
                    suggest_field(schema, name).text);
    if (!field_is_vector(*field))
        return fail(
            err, VARVE_INVALID,
            "near: field %s has the type %s, not dense or binary; a schema can give it that type",
            QUOTED(name), field_types[(*field)->type].name);
    return VARVE_OK;
}

static varve_status check_options(const struct field *field, const varve_near *near,
                                  varve_error *err)
{
    if ((unsigned)near->combine > VARVE_COMBINE_AVG)
        return fail(err, VARVE_INVALID, "there is no such \"combine\"");
    if (field->type == FIELD_BINARY)
        return near->bits && !near->values
                   ? vector_check_bits(&field->vector, near->byte_count, err)
                   : fail(err, VARVE_INVALID,
                          "it is binary, so the vector is bits (base64 in JSON), not numbers");
    return near->values && !near->bits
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

varve_status near_query_open(const varve_request *request, const struct schema *schema,
                             struct arena *arena, const struct near_query **out, varve_error *err)
{
    *out = NULL;
    if (!request->near || !request->near[0])
        return VARVE_OK;
    TRY(check_request(request, err));
    struct near_query *query = ARENA_NEW(arena, struct near_query);
    if (!query)
        return fail_memory(err);
    TRY(options_copy(&query->options, sizeof query->options, request->near[0], err));
    TRY(find_field(schema, query->options.field, &query->field, err));
    varve_error cause;
    if (check_options(query->field, &query->options, &cause) != VARVE_OK)
        return fail(err, VARVE_INVALID, "near: field %s: %s", QUOTED(query->field->name),
                    cause.message);
    *out = query;
    return copy_vector(query, arena, err);
}
