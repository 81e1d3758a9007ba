#include "libreader/query/words.h"

struct words query_split(struct query_builder *builder, struct bytes text)
{
    struct word_splitter splitter;
    buffer_reset(&builder->words);
    word_splitter_start(&splitter, text);
    for (struct word word; (word.kind = word_splitter_next(&splitter, &word.text)) != WORD_END;)
        BUFFER_PUSH(&builder->words, word);
    if (builder->words.failed)
        (void)fail_memory(&builder->error);
    return (struct words){.list = BUFFER_ITEMS(&builder->words, struct word),
                          .count = BUFFER_COUNT(&builder->words, struct word)};
}

size_t words_positions(struct words words)
{
    size_t count = 0;
    for (size_t i = 0; i < words.count; i++)
        count += !word_shares_position(words.list[i].kind);
    return count;
}

struct word words_as_one(struct words words)
{
    struct word last = words.list[words.count - 1];
    bool spans_all = last.kind == WORD_JOINED || last.kind == WORD_WITH_SYMBOL;
    if (spans_all && last.text.data == words.list->text.data)
        return last;
    return words_positions(words) == 1 ? words.list[0] : (struct word){.kind = WORD_END};
}

struct word words_take_last(struct words *words)
{
    while (word_shares_position(words->list[--words->count].kind))
        continue;
    return words->list[words->count];
}

bool query_has_positions(const struct query_builder *builder, const struct field *field)
{
    struct field_list fields = fields_reached(builder, &field);
    for (uint32_t i = 0; i < fields.count; i++)
        if (fields.list[i]->positions)
            return true;
    return false;
}

/* One way to read some words: a spelling for each position. */
struct reading {
    struct bytes *list;
    size_t count;
};

/* "C++" is not to find "C", so a symbol always takes its word's place. With `joins`, "e-mail" takes
 * the place of its two. */
static struct reading read_words(struct query_builder *builder, struct words words, bool joins)
{
    struct reading reading = {query_allocate(builder, words.count * sizeof *reading.list), 0};
    for (size_t i = 0; reading.list && i < words.count; i++) {
        struct word word = words.list[i];
        bool replaces = word.kind == WORD_WITH_SYMBOL || (word.kind == WORD_JOINED && joins);
        while (replaces && reading.count > 0 &&
               reading.list[reading.count - 1].data >= word.text.data)
            reading.count--;
        if (replaces || !word_shares_position(word.kind))
            reading.list[reading.count++] = word.text;
    }
    return reading;
}

static struct query *leaf_in(struct query_builder *builder, const struct field *field,
                             struct reading reading)
{
    struct query *leaf = query_new_leaf(builder, reading.count > 1 ? QUERY_PHRASE : QUERY_TERM,
                                        field, reading.count);
    for (size_t i = 0; leaf && i < reading.count; i++)
        leaf->terms[i].text = query_analyse(builder, field, reading.list[i], true);
    return leaf;
}

static struct query *reading_in(struct query_builder *builder, const struct field *field,
                                struct reading reading, uint32_t slop)
{
    if (reading.count > 1 && !field->positions) {
        /* All the words in any order are the nearest thing. */
        struct query *all = query_new(builder, QUERY_BOOLEAN);
        for (size_t i = 0; i < reading.count; i++)
            query_add(all, leaf_in(builder, field, (struct reading){&reading.list[i], 1}),
                      OCCUR_MUST);
        return all;
    }
    struct query *leaf = reading.count > 0 ? leaf_in(builder, field, reading) : NULL;
    if (leaf)
        leaf->slop = slop;
    return leaf;
}

/* "Ann's" also finds "Ann", unless the stemmer sees to that. */
static void add_cores(struct query_builder *builder, struct query *any, const struct field *field,
                      struct words words)
{
    for (size_t i = 1; i < words.count && !query_builder_failed(builder); i++) {
        struct bytes text = words.list[i].text;
        struct query *core = words.list[i].kind == WORD_CORE
                                 ? leaf_in(builder, field, (struct reading){&text, 1})
                                 : NULL;
        if (core && !bytes_equal(core->terms->text, any->last_child->terms->text))
            query_add(any, core, OCCUR_SHOULD);
    }
}

static struct query *side_by_side(struct query_builder *builder, const struct field *field,
                                  struct words words, uint32_t slop, bool needs_positions)
{
    struct reading apart = read_words(builder, words, false);
    struct reading joined = words.count > apart.count ? read_words(builder, words, true) : apart;
    struct field_list fields = fields_reached(builder, &field);
    struct query *any = apart.count > 0 ? query_new(builder, QUERY_BOOLEAN) : NULL;
    for (uint32_t i = 0; any && i < fields.count && !query_builder_failed(builder); i++) {
        if (needs_positions && !fields.list[i]->positions)
            continue;
        query_add(any, reading_in(builder, fields.list[i], apart, slop), OCCUR_SHOULD);
        if (joined.count < apart.count)
            query_add(any, reading_in(builder, fields.list[i], joined, slop), OCCUR_SHOULD);
        if (apart.count == 1)
            add_cores(builder, any, fields.list[i], words);
    }
    /* With no field to search, it matches nothing, and is not merely left out. */
    return fields.count > 0 ? query_close(builder, any) : any;
}

/* The parts of a joined word on their own, or else the whole. */
static struct query *each_alone(struct query_builder *builder, const struct field *field,
                                struct words words)
{
    struct query *either = query_new(builder, QUERY_BOOLEAN);
    struct query *parts = query_new(builder, QUERY_BOOLEAN);
    struct word whole = words.list[words.count - 1];
    if (whole.kind == WORD_JOINED) {
        whole.kind = WORD_PLAIN;
        query_add(
            either,
            side_by_side(builder, field, (struct words){.list = &whole, .count = 1}, 0, false),
            OCCUR_SHOULD);
        words.count--;
    }
    while (words.count > 0) {
        size_t end = words.count;
        words_take_last(&words);
        struct words part = {.list = words.list + words.count, .count = end - words.count};
        query_add(parts, side_by_side(builder, field, part, 0, false),
                  words.needs_all ? OCCUR_MUST : OCCUR_SHOULD);
    }
    query_add(either, query_close(builder, parts), OCCUR_SHOULD);
    return query_close(builder, either);
}

struct query *query_word(struct query_builder *builder, const struct field *field,
                         struct words words)
{
    return words.stand_alone && words.count > 1 ? each_alone(builder, field, words)
                                                : side_by_side(builder, field, words, 0, false);
}

struct query *query_phrase(struct query_builder *builder, const struct field *field,
                           struct words words, uint32_t slop)
{
    return side_by_side(builder, field, words, slop,
                        words_positions(words) > 1 && query_has_positions(builder, field));
}

/* "running*" must find "running", which a stemmer has stored as "run". */
static struct query *prefix_in(struct query_builder *builder, const struct field *field,
                               struct bytes word)
{
    query_count_costly(builder);
    struct query *leaf = query_new_leaf(builder, QUERY_PREFIX, field, 2);
    if (!leaf)
        return NULL;
    leaf->terms[0] =
        (struct query_term){.text = query_analyse(builder, field, word, false), .is_prefix = true};
    leaf->terms[1] = (struct query_term){.text = query_analyse(builder, field, word, true)};
    return leaf;
}

struct query *query_prefix(struct query_builder *builder, const struct field *field,
                           struct words words)
{
    if (words.count == 0)
        return NULL;
    struct word whole = words_as_one(words);
    struct word last = words_take_last(&words);
    struct field_list fields = fields_reached(builder, &field);
    struct query *any = query_new(builder, QUERY_BOOLEAN);
    for (uint32_t i = 0; i < fields.count && !query_builder_failed(builder); i++) {
        if (whole.kind != WORD_END)
            query_add(any, prefix_in(builder, fields.list[i], whole.text), OCCUR_SHOULD);
        if (words.count == 0)
            continue;
        struct query *both = query_new(builder, QUERY_BOOLEAN);
        query_add(both, query_word(builder, fields.list[i], words), OCCUR_MUST);
        query_add(both, prefix_in(builder, fields.list[i], last.text), OCCUR_MUST);
        query_add(any, both, OCCUR_SHOULD);
    }
    return fields.count > 0 ? query_close(builder, any) : any;
}
