#include "tools/infer/inference.h"

#include <inttypes.h>

#include "io/base/limits.h"
#include "io/json/write.h"
#include "tools/cli/meter.h"
#include "tools/input/text.h"

#define TITLE_BOOST 2

static const char *const type_names[] = {
    [ROLE_KEY] = "keyword",     [ROLE_PROSE] = "text",    [ROLE_LABEL] = "text",
    [ROLE_KEYWORD] = "keyword", [ROLE_I64] = "i64",       [ROLE_U64] = "u64",
    [ROLE_F64] = "f64",         [ROLE_DATE] = "date",     [ROLE_BOOL] = "bool",
    [ROLE_DENSE] = "dense",     [ROLE_SPARSE] = "sparse", [ROLE_JSON] = "json",
};

void inference_clear(struct inference *inference)
{
    census_clear(&inference->census);
    free(inference->roles);
    buffer_clear(&inference->schema);
}

static varve_status census_inputs(struct census *census, struct inputs *inputs, varve_error *err)
{
    census->total_bytes = inputs_size(inputs);
    if (census->total_bytes > 0)
        meter_start("inferring", METER_BYTES);
    for (size_t i = 0; i < inputs->count; i++)
        TRY(census_input(census, &inputs->items[i], err));
    meter_erase();
    if (census->records > 0)
        return VARVE_OK;
    TRY(error_copy(err, &census->first_fault));
    return fail(err, VARVE_INVALID, "%s: there are no records to infer a schema from",
                census->spot.file);
}

static varve_status check_unambiguous(const struct column *column, enum role role, varve_error *err)
{
    const char *ambiguity = role == ROLE_DATE      ? column->ambiguity[DATES]
                            : role_is_number(role) ? column->ambiguity[NUMBERS]
                                                   : NULL;
    return ambiguity ? fail(err, VARVE_INVALID, "%s", ambiguity) : VARVE_OK;
}

/* As text it would load without a word, and be of no use. Among whole vectors, the load rejects
 * it. */
static varve_status check_uncut(const struct column *column, varve_error *err)
{
    const struct vector_shape *shape = &column->vector;
    if (!shape->cut_cause || shape->vectors > 0 || shape->misfits > 0)
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "%s:%" PRIu64 ": column %s: %s", shape->cut.file,
                shape->cut.line, QUOTED(column->name), shape->cut_cause);
}

static varve_status choose_roles(struct inference *inference, varve_error *err)
{
    const struct census *census = &inference->census;
    inference->roles = calloc(COLUMN_COUNT(census) + 1, sizeof *inference->roles);
    if (!inference->roles)
        return fail_memory(err);
    size_t fields = 1;
    for (size_t i = 0; i < COLUMN_COUNT(census); i++) {
        const struct column *column = COLUMNS(census)[i];
        bool is_key = inference->key.column ? column == inference->key.column
                                            : bytes_are(column->name, GENERATED_KEY);
        enum role role = is_key ? ROLE_KEY : choose_role(column);
        if (!is_key && role < ROLE_UNINDEXED && ++fields > MAX_FIELDS)
            role = ROLE_UNINDEXED;
        TRY(check_unambiguous(column, role, err));
        TRY(check_uncut(column, err));
        inference->roles[i] = role;
    }
    return VARVE_OK;
}

/* 0 if it is no title. A record's own `name` serves where it has none. */
static int title_merit(const struct column *column)
{
    const struct hints *hints = &column->hints;
    if (hints->kind == HINT_TITLE)
        return hints->is_whole_name ? 3 : 1;
    return is_among(column->name, "name product_name productname") ? 2 : 0;
}

static void choose_boosted(struct inference *inference)
{
    int best = 0;
    for (size_t i = 0; i < COLUMN_COUNT(&inference->census); i++) {
        const struct column *column = COLUMNS(&inference->census)[i];
        bool is_text = inference->roles[i] == ROLE_LABEL || inference->roles[i] == ROLE_PROSE;
        if (is_text && title_merit(column) > best) {
            best = title_merit(column);
            inference->boosted = column;
        }
    }
}

/* A member of the objects in an array may have several values in the next record. */
static bool is_multi(const struct column *column)
{
    while (column && !column_is_multi(column))
        column = column->parent;
    return column != NULL;
}

static void write_vector_options(struct buffer *out, const struct column *column)
{
    json_write_number_member(out, "dim", column->vector.dim);
    json_write_text_member(out, "metric", metric_of(column));
    if (column->vector.has_lists || is_multi(column->parent))
        json_write_bool_member(out, "multi", true);
}

static void write_field(struct inference *inference, const struct column *column, enum role role)
{
    struct buffer *out = &inference->schema;
    json_write_name(out, column->name);
    buffer_u8(out, '{');
    json_write_text_member(out, "type", type_names[role]);
    if (role == ROLE_DENSE)
        write_vector_options(out, column);
    else if (role != ROLE_KEY && role != ROLE_JSON &&
             (is_multi(column) || (role == ROLE_SPARSE && column->sparse.has_lists)))
        json_write_bool_member(out, "multi", true);
    if (is_stemmed(column, role))
        json_write_text_member(out, "stemmer", "english");
    if (role == ROLE_LABEL)
        json_write_bool_member(out, "column", true);
    if (column == inference->boosted)
        json_write_number_member(out, "boost", TITLE_BOOST);
    buffer_u8(out, '}');
}

static void write_schema(struct inference *inference)
{
    struct buffer *out = &inference->schema;
    const struct column *key = inference->key.column;
    buffer_text(out, "{\"key\":");
    json_write_string(out, key ? key->name : bytes_of(GENERATED_KEY));
    buffer_text(out, ",\"fields\":{");
    if (!key)
        buffer_text(out, "\"" GENERATED_KEY "\":{\"type\":\"keyword\"}");
    for (size_t i = 0; i < COLUMN_COUNT(&inference->census); i++) {
        enum role role = inference->roles[i];
        if (role < ROLE_UNINDEXED && (role != ROLE_KEY || key))
            write_field(inference, COLUMNS(&inference->census)[i], role);
    }
    buffer_text(out, "}}");
}

varve_status inference_run(struct inference *inference, struct inputs *inputs, const char *key,
                           varve_error *err)
{
    inference->census.key = key;
    TRY(census_inputs(&inference->census, inputs, err));
    TRY(choose_key(&inference->census, &inference->key, err));
    TRY(choose_roles(inference, err));
    choose_boosted(inference);
    write_schema(inference);
    return buffer_check(&inference->schema, err);
}
