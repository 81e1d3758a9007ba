#include "libreader/request/from_json.h"

#include <inttypes.h>

#include "io/base/base64.h"
#include "io/filter/tree.h"
#include "io/json/sparse.h"
#include "io/json/write.h"

void request_memory_reset(struct request_memory *memory)
{
    arena_reset(&memory->strings);
    varve_filter_free(TAKE(memory->tree));
}

void request_memory_clear(struct request_memory *memory)
{
    arena_clear(&memory->strings);
    varve_filter_free(TAKE(memory->tree));
}

static varve_status copy_string(struct arena *arena, struct bytes text, const char **string,
                                varve_error *err)
{
    *string = (const char *)arena_copy(arena, text).data;
    return *string ? VARVE_OK : fail_memory(err);
}

static varve_status check_members(const struct json *json, varve_error *err)
{
    const struct json *filter = json_member(json, "filter");
    if (filter && filter->type != JSON_STRING && filter->type != JSON_OBJECT)
        return fail(err, VARVE_INVALID, "request: \"filter\" must be a string or an object, not %s",
                    json_type_name(filter->type));
    const struct json_rule rules[] = {
        {"text", JSON_STRING, false},
        {"query", JSON_STRING, false},
        {"plain", JSON_BOOL, false},
        {"match", JSON_STRING, false},
        {"prefix", JSON_BOOL, false},
        {"typos", JSON_BOOL, false},
        {"highlight", JSON_BOOL, false},
        {"filter", filter ? filter->type : JSON_STRING, false},
        {"soft_deleted", JSON_BOOL, false},
        {"sort", JSON_ARRAY, false},
        {"limit", JSON_NUMBER, false},
        {"offset", JSON_NUMBER, false},
        {"count", JSON_BOOL, false},
        {"facets", JSON_ARRAY, false},
        {"facet_limit", JSON_NUMBER, false},
        {"stats", JSON_ARRAY, false},
        {"fields", JSON_ARRAY, false},
        {"search_fields", JSON_ARRAY, false},
        {"exhaustive", JSON_BOOL, false},
        {"timeout_ms", JSON_NUMBER, false},
        {"near", JSON_ARRAY, false},
        {"fusion", JSON_STRING, false},
        {"candidates", JSON_NUMBER, false},
        {"text_weight", JSON_NUMBER, false},
        {0},
    };
    return json_check(json, rules, "request", err);
}

/* The library's strings end at a NUL. Search-box text never fails, and a NUL is no part of a word,
 * so there it becomes a space. */
static varve_status read_text(const struct json *json, struct arena *arena, const char **text,
                              varve_error *err)
{
    const struct json *member = json_member(json, "text");
    if (!member)
        return VARVE_OK;
    char *copy = arena_zeroed(arena, member->text.size + 1);
    if (!copy)
        return fail_memory(err);
    for (size_t i = 0; i < member->text.size; i++)
        copy[i] = (char)(member->text.data[i] != '\0' ? member->text.data[i] : ' ');
    *text = copy;
    return VARVE_OK;
}

static varve_status read_exact(const struct json *value, const char *name, struct arena *arena,
                               const char **string, varve_error *err)
{
    if (value->type != JSON_STRING)
        return fail(err, VARVE_INVALID, "request: \"%s\" must hold strings, not %s", name,
                    json_type_name(value->type));
    TRY(copy_string(arena, value->text, string, err));
    if (strlen(*string) < value->text.size)
        return fail(err, VARVE_INVALID, "request: \"%s\" holds a NUL at byte %zu", name,
                    strlen(*string) + 1);
    return VARVE_OK;
}

static varve_status read_names(const struct json *json, const char *name, struct arena *arena,
                               const char *const **names, varve_error *err)
{
    const struct json *list = json_member(json, name);
    if (!list)
        return VARVE_OK;
    const char **next = arena_zeroed(arena, ((size_t)list->count + 1) * sizeof *next);
    if (!next)
        return fail_memory(err);
    *names = next;
    JSON_EACH (item, list)
        TRY(read_exact(item, name, arena, next++, err));
    return VARVE_OK;
}

static varve_status read_between(const struct json *json, const char *name, uint32_t least,
                                 uint32_t most, uint32_t *number, varve_error *err)
{
    const struct json *member = json_member(json, name);
    uint64_t value = *number;
    if (member && (!json_to_u64(member, most, &value) || value < least))
        return fail(err, VARVE_INVALID,
                    "request: \"%s\" must be a whole number from %" PRIu32 " to %" PRIu32, name,
                    least, most);
    *number = (uint32_t)value;
    return VARVE_OK;
}

static varve_status read_number(const struct json *json, const char *name, uint32_t least,
                                uint32_t *number, varve_error *err)
{
    return read_between(json, name, least, UINT32_MAX, number, err);
}

static varve_status read_match(const struct json *json, bool *match_all, varve_error *err)
{
    const struct json *match = json_member(json, "match");
    if (!match)
        return VARVE_OK;
    *match_all = bytes_are(match->text, "all");
    if (!*match_all && !bytes_are(match->text, "any"))
        return fail(err, VARVE_INVALID, "request: \"match\" must be \"any\" or \"all\", not %s",
                    QUOTED(match->text));
    return VARVE_OK;
}

/* --filter may be what keeps a caller from others' documents, so no request takes its place. */
static varve_status read_filter(const struct json *json, struct request_memory *memory,
                                varve_request *request, varve_error *err)
{
    const struct json *filter = json_member(json, "filter");
    if (!filter)
        return VARVE_OK;
    if (request->filter || request->filter_tree)
        return fail(err, VARVE_INVALID,
                    "request: \"filter\" cannot replace --filter; give only one of them");
    if (filter->type == JSON_STRING)
        return read_exact(filter, "filter", &memory->strings, &request->filter, err);
    TRY(filter_from_json(filter, &memory->tree, err));
    request->filter_tree = memory->tree;
    return VARVE_OK;
}

static void read_flag(const struct json *json, const char *name, bool *flag)
{
    if (json_member(json, name))
        *flag = json_member_is_true(json, name);
}

static varve_status read_bits(struct bytes text, struct arena *arena, varve_near *near,
                              varve_error *err)
{
    SCOPED(buffer) bits = {0};
    if (!base64_read(text, &bits))
        return fail(err, VARVE_INVALID, "near: %s is not base64", QUOTED(text));
    TRY(buffer_check(&bits, err));
    near->bits = arena_copy(arena, buffer_contents(&bits)).data;
    near->byte_count = bits.size;
    return near->bits ? VARVE_OK : fail_memory(err);
}

static varve_status read_values(const struct json *array, struct arena *arena, varve_near *near,
                                varve_error *err)
{
    float *values = ARENA_ARRAY(arena, float, array->count);
    if (!values)
        return fail_memory(err);
    near->values = values;
    near->value_count = array->count;
    varve_error cause;
    if (json_to_floats(array, values, &cause) != VARVE_OK)
        return fail(err, VARVE_INVALID, "near: %s", cause.message);
    return VARVE_OK;
}

static varve_status read_sparse(const struct json *object, struct arena *arena, varve_near *near,
                                varve_error *err)
{
    struct sparse_vector vector;
    varve_error cause;
    varve_status status = sparse_from_json(object, arena, &vector, &cause);
    if (status != VARVE_OK)
        return fail(err, status, "near: %s", cause.message);
    near->dimensions = vector.dimensions;
    near->values = vector.weights;
    near->value_count = vector.count;
    return VARVE_OK;
}

/* The library checks its range. */
static void read_weight(const struct json *json, const char *name, bool *has_weight, float *weight)
{
    const struct json *given = json_member(json, name);
    if (!given)
        return;
    *has_weight = true;
    /* A number's spelling is always followed by something that ends it. */
    *weight = (float)decimal_to_double((const char *)given->text.data, NULL);
}

static varve_status read_fusion(const struct json *json, varve_request *request, varve_error *err)
{
    read_weight(json, "text_weight", &request->has_text_weight, &request->text_weight);
    TRY(read_between(json, "candidates", 1, MAX_FUSION_CANDIDATES, &request->candidates, err));
    const struct json *fusion = json_member(json, "fusion");
    if (!fusion)
        return VARVE_OK;
    request->fusion =
        bytes_are(fusion->text, "weighted") ? VARVE_FUSION_WEIGHTED : VARVE_FUSION_RRF;
    if (request->fusion == VARVE_FUSION_RRF && !bytes_are(fusion->text, "rrf"))
        return fail(err, VARVE_INVALID,
                    "request: \"fusion\" must be \"rrf\" or \"weighted\", not %s",
                    QUOTED(fusion->text));
    return VARVE_OK;
}

static varve_status read_combine(const struct json *json, varve_combine *combine, varve_error *err)
{
    static const char *const names[] = {
        [VARVE_COMBINE_MAX] = "max", [VARVE_COMBINE_SUM] = "sum", [VARVE_COMBINE_AVG] = "avg"};
    const struct json *given = json_member(json, "combine");
    for (*combine = 0; *combine < COUNT_OF(names); ++*combine)
        if (!given || bytes_are(given->text, names[*combine]))
            return VARVE_OK;
    return fail(err, VARVE_INVALID, "near: \"combine\" must be \"max\", \"sum\" or \"avg\", not %s",
                QUOTED(given->text));
}

static varve_status read_one_near(const struct json *json, struct arena *arena, varve_near *near,
                                  varve_error *err)
{
    const struct json *vector = json_member(json, "vector");
    bool is_bits = vector && vector->type == JSON_STRING;
    bool is_sparse = vector && vector->type == JSON_OBJECT;
    const struct json_rule rules[] = {
        {"field", JSON_STRING, true},
        {"vector", is_bits || is_sparse ? vector->type : JSON_ARRAY, true},
        {"probes", JSON_NUMBER, false},
        {"rerank", JSON_NUMBER, false},
        {"exact", JSON_BOOL, false},
        {"combine", JSON_STRING, false},
        {"weight", JSON_NUMBER, false},
        {0},
    };
    TRY(json_check(json, rules, "near", err));
    *near = (varve_near){.size = sizeof *near, .exact = json_member_is_true(json, "exact")};
    TRY(read_exact(json_member(json, "field"), "field", arena, &near->field, err));
    TRY(read_number(json, "probes", 0, &near->probes, err));
    TRY(read_number(json, "rerank", 0, &near->rerank, err));
    TRY(read_combine(json, &near->combine, err));
    read_weight(json, "weight", &near->has_weight, &near->weight);
    if (is_sparse)
        return read_sparse(vector, arena, near, err);
    return is_bits ? read_bits(vector->text, arena, near, err)
                   : read_values(json_member(json, "vector"), arena, near, err);
}

static varve_status read_near(const struct json *json, struct arena *arena,
                              const varve_near *const **out, varve_error *err)
{
    const struct json *list = json_member(json, "near");
    if (!list)
        return VARVE_OK;
    const varve_near **next =
        arena_zeroed(arena, ((size_t)list->count + 1) * sizeof(const varve_near *));
    if (!next)
        return fail_memory(err);
    *out = next;
    JSON_EACH (item, list) {
        varve_near *near = ARENA_NEW(arena, varve_near);
        if (!near)
            return fail_memory(err);
        TRY(read_one_near(item, arena, near, err));
        *next++ = near;
    }
    return VARVE_OK;
}

varve_status request_apply_json(const struct json *json, struct request_memory *memory,
                                varve_request *request, varve_error *err)
{
    struct arena *arena = &memory->strings;
    TRY(check_members(json, err));
    const struct json *query = json_member(json, "query");
    if (query)
        TRY(read_exact(query, "query", arena, &request->query, err));
    TRY(read_text(json, arena, &request->text, err));
    TRY(read_match(json, &request->match_all, err));
    TRY(read_filter(json, memory, request, err));
    TRY(read_number(json, "limit", 0, &request->limit, err));
    TRY(read_number(json, "offset", 0, &request->offset, err));
    TRY(read_number(json, "facet_limit", 1, &request->facet_limit, err));
    TRY(read_number(json, "timeout_ms", 1, &request->timeout_ms, err));
    TRY(read_names(json, "sort", arena, &request->sort, err));
    TRY(read_names(json, "facets", arena, &request->facets, err));
    TRY(read_names(json, "stats", arena, &request->stats, err));
    TRY(read_names(json, "fields", arena, &request->fields, err));
    TRY(read_names(json, "search_fields", arena, &request->search_fields, err));
    TRY(read_near(json, arena, &request->near, err));
    TRY(read_fusion(json, request, err));
    read_flag(json, "plain", &request->plain);
    read_flag(json, "prefix", &request->prefix);
    read_flag(json, "typos", &request->typos);
    read_flag(json, "highlight", &request->highlight);
    read_flag(json, "soft_deleted", &request->soft_deleted);
    read_flag(json, "count", &request->count);
    read_flag(json, "exhaustive", &request->exhaustive);
    return VARVE_OK;
}
