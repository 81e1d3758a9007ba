#include <unictype.h>
#include <unistr.h>

#include "io/base/limits.h"
#include "libreader/query/query.h"

static varve_status add_search_field(struct query_builder *builder, const char *name,
                                     varve_error *err)
{
    const struct field *field = schema_find(builder->schema, bytes_of(name));
    if (!field || field->type != FIELD_TEXT)
        return fail(err, VARVE_INVALID, "search_fields: the schema has no text field %s",
                    QUOTED(bytes_of(name)));
    for (uint32_t i = 0; i < builder->field_count; i++)
        if (builder->fields[i] == field)
            return VARVE_OK;
    builder->fields[builder->field_count++] = field;
    return VARVE_OK;
}

varve_status query_builder_open(struct query_builder *builder, struct arena *arena,
                                const struct schema *schema, const char *const *search_fields,
                                varve_error *err)
{
    *builder = (struct query_builder){.arena = arena, .schema = schema};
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
    word_splitter_clear(&builder->splitter);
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
                            struct bytes word, bool stem, struct query_term *term, varve_error *err)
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
    TRY((stem ? analyzer_term : analyzer_fold)(&builder->analyzer, word, &term->text, err));
    term->text = arena_copy(builder->arena, term->text);
    return term->text.data ? VARVE_OK : fail_memory(err);
}

static struct query *new_leaf(struct query_builder *builder, enum query_kind kind,
                              const struct field *field, const struct bytes *words, size_t count)
{
    struct query *leaf = query_new(builder, kind);
    struct query_term *terms = query_allocate(builder, count * sizeof *terms);
    for (size_t i = 0; i < count && !query_builder_failed(builder); i++)
        analyse(builder, field, words[i], kind != QUERY_PREFIX || i > 0, &terms[i],
                &builder->error);
    if (query_builder_failed(builder))
        return NULL;
    leaf->field = field;
    leaf->boost = field->boost;
    leaf->terms = terms;
    leaf->term_count = (uint32_t)count;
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

struct query *query_has_text(struct query_builder *builder, const struct field *field)
{
    query_count_costly(builder);
    struct query *leaf = query_new(builder, QUERY_HAS_TEXT);
    if (leaf)
        leaf->field = field;
    return leaf;
}

struct words {
    const struct bytes *list;
    size_t count;
    uint32_t slop;
    bool ends_unfinished;
    bool needs_positions;
};

static struct query *whole_words_in(struct query_builder *builder, const struct field *field,
                                    struct words words)
{
    if (words.count > 1 && field->positions) {
        struct query *phrase = new_leaf(builder, QUERY_PHRASE, field, words.list, words.count);
        if (phrase)
            phrase->slop = words.slop;
        return phrase;
    }
    if (words.count == 1)
        return new_leaf(builder, QUERY_TERM, field, words.list, 1);
    /* Without positions, all the words in any order are the nearest thing. */
    struct query *all = query_new(builder, QUERY_BOOLEAN);
    for (size_t i = 0; i < words.count; i++)
        query_add(all, new_leaf(builder, QUERY_TERM, field, &words.list[i], 1), OCCUR_MUST);
    return query_close(builder, all);
}

static struct query *words_in(struct query_builder *builder, const struct field *field,
                              struct words words)
{
    if (!words.ends_unfinished)
        return whole_words_in(builder, field, words);
    query_count_costly(builder);
    words.count--;
    struct bytes last[] = {words.list[words.count], words.list[words.count]};
    struct query *both = query_new(builder, QUERY_BOOLEAN);
    query_add(both, whole_words_in(builder, field, words), OCCUR_MUST);
    query_add(both, new_leaf(builder, QUERY_PREFIX, field, last, COUNT_OF(last)), OCCUR_MUST);
    return query_close(builder, both);
}

static struct query *words_in_fields(struct query_builder *builder, const struct field *field,
                                     struct words words)
{
    if (words.count == 0)
        return NULL;
    if (field || builder->field_count == 1)
        return words_in(builder, field ? field : builder->fields[0], words);
    struct query *any = query_new(builder, QUERY_BOOLEAN);
    for (uint32_t i = 0; i < builder->field_count && !query_builder_failed(builder); i++)
        if (builder->fields[i]->positions || !words.needs_positions)
            query_add(any, words_in(builder, builder->fields[i], words), OCCUR_SHOULD);
    return any;
}

static struct words split(struct query_builder *builder, struct bytes text)
{
    buffer_reset(&builder->words);
    word_splitter_start(&builder->splitter, text);
    struct bytes word;
    while (word_splitter_next(&builder->splitter, &word))
        BUFFER_PUSH(&builder->words, word);
    if (builder->words.failed || word_splitter_check(&builder->splitter, NULL) != VARVE_OK)
        (void)fail_memory(&builder->error);
    return (struct words){.list = BUFFER_ITEMS(&builder->words, struct bytes),
                          .count = BUFFER_COUNT(&builder->words, struct bytes)};
}

bool query_has_positions(const struct query_builder *builder, const struct field *field)
{
    for (uint32_t i = 0; !field && i < builder->field_count; i++)
        if (builder->fields[i]->positions)
            return true;
    return field && field->positions;
}

struct query *query_word(struct query_builder *builder, const struct field *field,
                         struct bytes text)
{
    return words_in_fields(builder, field, split(builder, text));
}

struct query *query_phrase(struct query_builder *builder, const struct field *field,
                           struct bytes text, uint32_t slop)
{
    struct words words = split(builder, text);
    words.slop = slop;
    words.needs_positions = words.count > 1 && query_has_positions(builder, field);
    return words_in_fields(builder, field, words);
}

struct query *query_prefix(struct query_builder *builder, const struct field *field,
                           struct bytes text)
{
    struct words words = split(builder, text);
    words.ends_unfinished = true;
    return words_in_fields(builder, field, words);
}

void query_add_words(struct query_builder *builder, struct query *parent, struct bytes text,
                     enum occur occur)
{
    struct words words = split(builder, text);
    for (size_t i = 0; i < words.count; i++)
        query_add(
            parent,
            words_in_fields(builder, NULL, (struct words){.list = &words.list[i], .count = 1}),
            occur);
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
