#include "libreader/query/columns.h"

#include "io/filter/tree.h"
#include "io/schema/value.h"
#include "libreader/query/suggest.h"

varve_status find_column(const struct schema *schema, struct bytes name, const struct field **field,
                         varve_error *err)
{
    *field = schema_find(schema, name);
    if (!*field)
        return fail(err, VARVE_INVALID, "the schema has no field %s%s", QUOTED(name),
                    suggest_field(schema, name).text);
    if ((*field)->type == FIELD_TEXT && !(*field)->column)
        return fail(err, VARVE_INVALID,
                    "field %s is text; its exact values are kept only with \"column\": true",
                    QUOTED(name));
    if (field_is_vector(*field))
        return fail(err, VARVE_INVALID, "field %s holds vectors, which only \"near\" compares",
                    QUOTED(name));
    if (field_column(*field) == COLUMN_NONE)
        return fail(err, VARVE_INVALID, "field %s has the type %s, which is only stored",
                    QUOTED(name), field_types[(*field)->type].name);
    return VARVE_OK;
}

varve_status query_column_value(struct query_builder *builder, const struct field *field,
                                const struct json *given, struct column_value *value,
                                varve_error *err)
{
    varve_error cause;
    varve_status status = VARVE_OK;
    if (field->number == builder->schema->key && given->type == JSON_NUMBER) {
        *value = (struct column_value){0};
        status = value_to_key(given, &value->string, &cause);
    } else {
        status = value_for_column(field, given, builder->arena, value, &cause);
    }
    return status == VARVE_OK
               ? VARVE_OK
               : fail(err, status, "field %s: %s", QUOTED(field->name), cause.message);
}

static struct query *new_test(struct query_builder *builder, const struct field *field,
                              struct column_test test)
{
    query_count_costly(builder);
    struct query *leaf = query_new(builder, QUERY_COLUMN);
    struct column_test *kept = query_allocate(builder, sizeof *kept);
    if (!leaf || !kept)
        return NULL;
    *kept = test;
    leaf->field = field;
    leaf->test = kept;
    return leaf;
}

struct query *query_range(struct query_builder *builder, const struct field *field,
                          struct column_bound lower, struct column_bound upper)
{
    return new_test(builder, field, (struct column_test){.lower = lower, .upper = upper});
}

struct query *query_set(struct query_builder *builder, const struct field *field,
                        struct column_value *values, size_t count)
{
    if (count == 0)
        return query_new(builder, QUERY_BOOLEAN);
    qsort(values, count, sizeof *values, compare_column_values);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (column_value_compare(&values[kept - 1], &values[i]) != 0)
            values[kept++] = values[i];
    return new_test(builder, field,
                    (struct column_test){
                        {true, true, values[0]}, {true, true, values[kept - 1]}, values, kept});
}

static varve_status read_set(struct query_builder *builder, const struct field *field,
                             const varve_filter *tree, struct query **query, varve_error *err)
{
    builder->value_count += tree->value_count;
    if (builder->value_count > MAX_FILTER_VALUES)
        return fail(err, VARVE_LIMIT, "it has more than the limit of %d values", MAX_FILTER_VALUES);
    struct column_value *values =
        ARENA_ARRAY(builder->arena, struct column_value, tree->value_count);
    if (!values)
        return fail_memory(err);
    for (size_t i = 0; i < tree->value_count; i++)
        TRY(query_column_value(builder, field, &tree->values[i], &values[i], err));
    *query = query_set(builder, field, values, tree->value_count);
    return VARVE_OK;
}

static varve_status read_leaf(struct query_builder *builder, const varve_filter *tree,
                              struct query **query, varve_error *err)
{
    const struct field *field = schema_find(builder->schema, tree->field);
    if (tree->kind == FILTER_EXISTS && field &&
        (field->type == FIELD_TEXT || field_is_vector(field))) {
        *query = query_has_value(builder, field);
        return VARVE_OK;
    }
    TRY(find_column(builder->schema, tree->field, &field, err));
    if (tree->kind == FILTER_IN)
        return read_set(builder, field, tree, query, err);
    struct column_bound bounds[] = {{.is_included = tree->includes_lower},
                                    {.is_included = tree->includes_upper}};
    for (size_t i = 0; i < tree->value_count; i++) {
        bounds[i].is_set = tree->values[i].type != JSON_NULL;
        if (bounds[i].is_set)
            TRY(query_column_value(builder, field, &tree->values[i], &bounds[i].value, err));
    }
    *query = query_range(builder, field, bounds[0], bounds[1]);
    return VARVE_OK;
}

static varve_status read_tree(struct query_builder *builder, const varve_filter *tree,
                              unsigned depth, struct query **query, varve_error *err)
{
    if (tree->kind == FILTER_BROKEN)
        return fail(err, VARVE_INVALID,
                    "it was given a NULL or a number that is not finite, or memory ran out as it "
                    "was built");
    if (tree->kind != FILTER_AND && tree->kind != FILTER_OR && tree->kind != FILTER_NOT)
        return read_leaf(builder, tree, query, err);
    if (depth == MAX_QUERY_DEPTH)
        return fail(err, VARVE_LIMIT, "it nests deeper than the limit of %d levels",
                    MAX_QUERY_DEPTH);
    if (!tree->first_part)
        return fail(err, VARVE_INVALID, "an \"and\" or an \"or\" is empty");
    static const enum occur occurs[] = {
        [FILTER_AND] = OCCUR_MUST, [FILTER_OR] = OCCUR_SHOULD, [FILTER_NOT] = OCCUR_MUST_NOT};
    struct query *group = query_new(builder, QUERY_BOOLEAN);
    for (const varve_filter *part = tree->first_part; part && !query_builder_failed(builder);
         part = part->next) {
        struct query *child = NULL;
        TRY(read_tree(builder, part, depth + 1, &child, err));
        query_add(group, child, occurs[tree->kind]);
    }
    *query = query_close(builder, group);
    return VARVE_OK;
}

struct query *query_from_tree(struct query_builder *builder, const varve_filter *tree)
{
    struct query *query = NULL;
    varve_error cause;
    varve_status status = read_tree(builder, tree, 0, &query, &cause);
    if (status != VARVE_OK && !query_builder_failed(builder))
        error_set(&builder->error, status, "filter: %s", cause.message);
    return query;
}
