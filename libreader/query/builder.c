/* Makes the nodes of a query, and keeps their number within the limits. */
#include <unictype.h>
#include <unistr.h>

#include "io/base/limits.h"
#include "libreader/query/query.h"
#include "libreader/query/suggest.h"

static varve_status add_search_field(struct query_builder *builder, const char *name,
                                     varve_error *err)
{
    const struct field *field = schema_find(builder->schema, bytes_of(name));
    if (!field || field->type != FIELD_TEXT)
        return fail(err, VARVE_INVALID, "search_fields: the schema has no text field %s%s",
                    QUOTED(bytes_of(name)),
                    field ? "" : suggest_field(builder->schema, bytes_of(name)).text);
    for (uint32_t i = 0; i < builder->field_count; i++)
        if (builder->fields[i] == field)
            return VARVE_OK;
    builder->fields[builder->field_count++] = field;
    return VARVE_OK;
}

varve_status query_builder_open(struct query_builder *builder, struct arena *arena,
                                const struct view *view, const char *const *search_fields,
                                varve_error *err)
{
    const struct schema *schema = view->schema;
    *builder = (struct query_builder){.arena = arena, .view = view, .schema = schema};
    builder->fields = ARENA_ARRAY(arena, const struct field *, schema->field_count);
    if (!builder->fields)
        return fail_memory(err);
    for (const char *const *name = search_fields; name && *name; name++)
        TRY(add_search_field(builder, *name, err));
    if (search_fields && builder->field_count == 0)
        return fail(err, VARVE_INVALID,
                    "search_fields is empty; leave it out to search every text field");
    for (uint32_t i = 0; !search_fields && i < schema->field_count; i++)
        if (schema->fields[i].type == FIELD_TEXT)
            builder->fields[builder->field_count++] = &schema->fields[i];
    return VARVE_OK;
}

void query_builder_clear(struct query_builder *builder)
{
    buffer_clear(&builder->words);

    analyzer_clear(&builder->analyzer);
}

void *query_allocate(struct query_builder *builder, size_t size)
{
    if (query_builder_failed(builder))
        return NULL;
    void *memory = arena_zeroed(builder->arena, size);
    if (!memory)
        (void)fail_memory(&builder->error);
    return memory;
}

struct query *query_new(struct query_builder *builder, enum query_kind kind)
{
    struct query *query = query_allocate(builder, sizeof *query);
    if (query) {
        query->kind = kind;
        query->boost = 1;
    }
    return query;
}

void query_add(struct query *parent, struct query *child, enum occur occur)
{
    if (!parent || !child)
        return;
    child->occur = occur;
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = child;
    parent->last_child = child;
}

struct query *query_close(struct query_builder *builder, struct query *parent)
{
    if (!parent || !parent->first_child)
        return NULL;
    for (struct query *child = parent->first_child; child; child = child->next)
        if (child->occur != OCCUR_MUST_NOT)
            return parent->first_child->next ? parent : child;
    struct query *all = query_new(builder, QUERY_ALL);
    if (all)
        all->boost = 0;
    query_add(parent, all, OCCUR_MUST);
    return parent;
}

static varve_status analyse(struct query_builder *builder, const struct field *field,
                            struct bytes word, bool stems, struct bytes *term, varve_error *err)
{
    if (++builder->term_count > MAX_QUERY_TERMS)
        return fail(
            err, VARVE_LIMIT,
            "the query is too long: its words, counted once for each field, pass the limit of %d",
            MAX_QUERY_TERMS);
    if (builder->stemmer != field->stemmer) {
        analyzer_clear(&builder->analyzer);
        TRY(analyzer_open(&builder->analyzer, field->stemmer, err));
        builder->stemmer = field->stemmer;
    }
    TRY((stems ? analyzer_term : analyzer_fold)(&builder->analyzer, word, term, err));
    *term = arena_copy(builder->arena, *term);
    return term->data ? VARVE_OK : fail_memory(err);
}

struct bytes query_analyse(struct query_builder *builder, const struct field *field,
                           struct bytes word, bool stems)
{
    struct bytes term;
    if (query_builder_failed(builder) ||
        analyse(builder, field, word, stems, &term, &builder->error) != VARVE_OK)
        return bytes_of("");
    return term;
}

struct query *query_new_leaf(struct query_builder *builder, enum query_kind kind,
                             const struct field *field, size_t term_count)
{
    struct query *leaf = query_new(builder, kind);
    struct query_term *terms = query_allocate(builder, term_count * sizeof *terms);
    if (!leaf || !terms)
        return NULL;
    leaf->field = field;
    leaf->boost = field->boost;
    leaf->terms = terms;
    leaf->term_count = (uint32_t)term_count;
    return leaf;
}

void query_count_costly(struct query_builder *builder)
{
    if (++builder->costly_count > MAX_QUERY_PREFIXES && !query_builder_failed(builder))
        error_set(&builder->error, VARVE_LIMIT,
                  "the query's prefixes and clauses on columns pass the limit of %d; a tree's "
                  "\"in\" counts once",
                  MAX_QUERY_PREFIXES);
}

struct query *query_has_value(struct query_builder *builder, const struct field *field)
{
    query_count_costly(builder);
    struct query *leaf =
        query_new(builder, field_is_vector(field) ? QUERY_HAS_VECTOR : QUERY_HAS_TEXT);
    if (leaf)
        leaf->field = field;
    return leaf;
}

size_t leading_space(struct bytes text)
{
    size_t size = 0;
    while (size < text.size) {
        ucs4_t character = 0;
        int length = u8_mbtouc(&character, text.data + size, text.size - size);
        bool is_space = character < 0x80 ? character <= ' ' : uc_is_property_white_space(character);
        if (!is_space)
            break;
        size += (size_t)length;
    }
    return size;
}
