#include "io/schema/parse_field.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/analysis/analyzer.h"
#include "io/base/limits.h"
#include "io/json/write.h"
#include "io/schema/sparse.h"

#define COMMON_RULES                                           \
    {"type", JSON_STRING, true}, {"stored", JSON_BOOL, false}, \
    {                                                          \
        "multi", JSON_BOOL, false                              \
    }

static const struct json_rule text_rules[] = {
    COMMON_RULES,
    {"stemmer", JSON_STRING, false},
    {"positions", JSON_BOOL, false},
    {"boost", JSON_NUMBER, false},
    {"column", JSON_BOOL, false},
    {"chunked", JSON_BOOL, false},
    {"reorder", JSON_BOOL, false},
    {0},
};
static const struct json_rule column_rules[] = {
    COMMON_RULES,
    {"max_overlays", JSON_NUMBER, false},
    {0},
};
static const struct json_rule dense_rules[] = {
    COMMON_RULES,
    {"dim", JSON_NUMBER, true},
    {"metric", JSON_STRING, false},
    {"encoding", JSON_STRING, false},
    {"method", JSON_STRING, false},
    {"chunks_of", JSON_STRING, false},
    {"leaves", JSON_NUMBER, false},
    {"train_after", JSON_NUMBER, false},
    {0},
};
static const struct json_rule binary_rules[] = {
    COMMON_RULES,
    {"dim", JSON_NUMBER, true},
    {"method", JSON_STRING, false},
    {"chunks_of", JSON_STRING, false},
    {"leaves", JSON_NUMBER, false},
    {"train_after", JSON_NUMBER, false},
    {0},
};
static const struct json_rule sparse_rules[] = {
    COMMON_RULES,
    {"method", JSON_STRING, false},
    {"weights", JSON_STRING, false},
    {"reorder", JSON_BOOL, false},
    {"chunks_of", JSON_STRING, false},
    {0},
};

static const struct json_rule stored_only_rules[] = {COMMON_RULES, {0}};

/* Finds `name` among `choices`, which end with NULL. */
static varve_status choose(struct bytes name, const char *const *choices, const char *what,
                           const char *noun, size_t *chosen, varve_error *err)
{
    SCOPED(buffer) known = {0};
    for (*chosen = 0; choices[*chosen]; ++*chosen) {
        if (bytes_are(name, choices[*chosen]))
            return VARVE_OK;
        buffer_printf(&known, "%s%s", *chosen > 0 ? ", " : "", choices[*chosen]);
    }
    struct bytes list = buffer_contents(&known);
    return fail(err, VARVE_INVALID, "%s: unknown %s %s (known: %.*s)", what, noun, QUOTED(name),
                (int)list.size, (const char *)list.data);
}

static varve_status parse_type(const struct json *json, const char *what, struct field *field,
                               varve_error *err)
{
    const struct json *type = json_member(json, "type");
    if (!type || type->type != JSON_STRING)
        return fail(err, VARVE_INVALID,
                    "%s: expected an object with a \"type\", such as {\"type\": \"text\"}", what);
    const char *names[FIELD_TYPE_COUNT + 1] = {0};
    for (size_t i = 0; i < FIELD_TYPE_COUNT; i++)
        names[i] = field_types[i].name;
    size_t chosen = 0;
    TRY(choose(type->text, names, what, "type", &chosen, err));
    field->type = (enum field_type)chosen;
    return VARVE_OK;
}

static bool flag_or(const struct json *json, const char *name, bool otherwise)
{
    return json_member(json, name) ? json_member_is_true(json, name) : otherwise;
}

static varve_status parse_text_options(const struct json *json, const char *what,
                                       struct field *field, varve_error *err)
{
    TRY(json_check(json, text_rules, what, err));
    field->analyzer_version = ANALYZER_VERSION;
    field->positions = flag_or(json, "positions", true);
    field->column = flag_or(json, "column", false);
    field->chunked = flag_or(json, "chunked", false);
    field->multi = flag_or(json, "multi", field->chunked);
    const struct json *boost = json_member(json, "boost");
    /* A number's spelling is always followed by something that ends it. */
    double factor = boost ? decimal_to_double((const char *)boost->text.data, NULL) : 1;
    if (factor < 0 || factor > MAX_BOOST)
        return fail(err, VARVE_INVALID, "%s: \"boost\" must be from 0 to %.0f", what, MAX_BOOST);
    field->boost = (float)factor;

    const struct json *stemmer = json_member(json, "stemmer");
    if (!stemmer || bytes_are(stemmer->text, "none"))
        return VARVE_OK;
    size_t chosen = 0;
    TRY(choose(stemmer->text, analyzer_stemmers(), what, "stemmer", &chosen, err));
    field->stemmer = analyzer_stemmers()[chosen];
    return VARVE_OK;
}

varve_status schema_parse_count(const struct json *json, const char *what, const char *name,
                                uint32_t most, uint32_t *number, varve_error *err)
{
    const struct json *given = json_member(json, name);
    uint64_t value = *number;
    if (given && !json_to_u64(given, most, &value))
        return fail(err, VARVE_INVALID, "%s: \"%s\" must be a whole number from 0 to %" PRIu32,
                    what, name, most);
    *number = (uint32_t)value;
    return VARVE_OK;
}

static varve_status parse_column_options(const struct json *json, const char *what,
                                         struct field *field, varve_error *err)
{
    TRY(json_check(json, column_rules, what, err));
    return schema_parse_count(json, what, "max_overlays", MOST_MAX_OVERLAYS, &field->max_overlays,
                              err);
}

/* An absent member leaves `*chosen` as it is. */
static varve_status parse_choice(const struct json *json, const char *what, const char *name,
                                 const char *const *choices, size_t *chosen, varve_error *err)
{
    const struct json *given = json_member(json, name);
    return given ? choose(given->text, choices, what, name, chosen, err) : VARVE_OK;
}

static varve_status parse_training(const struct json *json, const char *what,
                                   struct vector_type *type, varve_error *err)
{
    if (vector_needs_training(type)) {
        type->train_after = DEFAULT_TRAIN_AFTER;
        TRY(schema_parse_count(json, what, "train_after", UINT32_MAX, &type->train_after, err));
        return schema_parse_count(json, what, "leaves", MAX_MODEL_LEAVES, &type->leaves, err);
    }
    if (json_member(json, "leaves") || json_member(json, "train_after"))
        return fail(
            err, VARVE_INVALID,
            "%s: the method %s needs no training, so it has no \"leaves\" or \"train_after\"", what,
            vector_method_name(type));
    return VARVE_OK;
}

static varve_status parse_chunks_of(const struct json *json, const char *what, struct arena *arena,
                                    struct field *field, varve_error *err)
{
    const struct json *chunks_of = json_member(json, "chunks_of");
    if (chunks_of && chunks_of->text.size == 0)
        return fail(err, VARVE_INVALID, "%s: \"chunks_of\" is empty", what);
    field->multi = flag_or(json, "multi", chunks_of != NULL);
    field->chunks_of = arena_copy(arena, json_member_text(json, "chunks_of"));
    return field->chunks_of.data ? VARVE_OK : fail_memory(err);
}

static varve_status parse_sparse_options(const struct json *json, const char *what,
                                         struct arena *arena, struct field *field, varve_error *err)
{
    TRY(json_check(json, sparse_rules, what, err));
    size_t method = 0;
    TRY(parse_choice(json, what, "method", sparse_method_names, &method, err));
    method += METHOD_MAXSCORE;
    size_t weights = method == METHOD_BMP ? ENCODING_U8 : ENCODING_F32;
    TRY(parse_choice(json, what, "weights", weight_names, &weights, err));
    field->vector = (struct vector_type){.metric = METRIC_DOT,
                                         .encoding = weight_encodings[weights],
                                         .method = (enum vector_method)method};
    return parse_chunks_of(json, what, arena, field, err);
}

static varve_status parse_vector_options(const struct json *json, const char *what,
                                         struct arena *arena, struct field *field, varve_error *err)
{
    bool is_binary = field->type == FIELD_BINARY;
    TRY(json_check(json, is_binary ? binary_rules : dense_rules, what, err));
    size_t metric = is_binary ? METRIC_HAMMING : METRIC_COSINE;
    size_t encoding = is_binary ? ENCODING_BITS : ENCODING_F32;
    size_t method = is_binary ? METHOD_FLAT : METHOD_SCANN;
    TRY(parse_choice(json, what, "metric", metric_names, &metric, err));
    TRY(parse_choice(json, what, "encoding", encoding_names, &encoding, err));
    TRY(parse_choice(json, what, "method", is_binary ? binary_method_names : dense_method_names,
                     &method, err));
    /* Anything but a whole number stays 0, which schema_finish refuses with the rule. */
    uint64_t dim = 0;
    bool has_dim = json_to_u64(json_member(json, "dim"), UINT32_MAX, &dim);
    field->vector = (struct vector_type){.dim = has_dim ? (uint32_t)dim : 0,
                                         .metric = (enum vector_metric)metric,
                                         .encoding = (enum vector_encoding)encoding,
                                         .method = (enum vector_method)method};
    TRY(parse_training(json, what, &field->vector, err));

    return parse_chunks_of(json, what, arena, field, err);
}

varve_status field_parse(const struct json *json, struct arena *arena, struct field *field,
                         varve_error *err)
{
    char what[sizeof(struct quoted) + 32];
    snprintf(what, sizeof what, "schema: field %s", QUOTED(json->name));
    field->name = arena_copy(arena, json->name);
    if (!field->name.data)
        return fail_memory(err);
    TRY(parse_type(json, what, field, err));
    field->stored = flag_or(json, "stored", true);
    field->multi = flag_or(json, "multi", false);
    field->reorder = flag_or(json, "reorder", false);
    field->max_overlays = DEFAULT_MAX_OVERLAYS;
    if (field->type == FIELD_TEXT)
        return parse_text_options(json, what, field, err);
    if (field->type == FIELD_SPARSE)
        return parse_sparse_options(json, what, arena, field, err);
    if (field_is_vector(field))
        return parse_vector_options(json, what, arena, field, err);
    if (field_types[field->type].column != COLUMN_NONE)
        return parse_column_options(json, what, field, err);
    return json_check(json, stored_only_rules, what, err);
}
