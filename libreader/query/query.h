/* A query after analysis: a tree whose leaves are terms of one field. It lies in an arena. */
#pragma once

#include "io/analysis/analyzer.h"
#include "io/analysis/words.h"
#include "io/format/text/postings.h"
#include "libreader/query/column_test.h"

/* Each kind has a row in the table `matcher_makers`. */
enum query_kind {
    QUERY_ALL,
    QUERY_HAS_TEXT,
    QUERY_TERM,
    QUERY_PHRASE,
    /* Its first term is the prefix; the second, that prefix stemmed as a whole word. */
    QUERY_PREFIX,
    QUERY_COLUMN,
    /* With no children it matches nothing. */
    QUERY_BOOLEAN,
    QUERY_KIND_COUNT,
};

/* A node's part in its parent. */
enum occur {
    OCCUR_SHOULD,
    OCCUR_MUST,
    OCCUR_MUST_NOT,
};

struct query_term {
    struct bytes text;
    /* Set by weighing: what each segment's dictionary says of it. */
    struct term_info *found;
};

struct query {
    enum query_kind kind;
    enum occur occur;
    float boost;
    struct query *next;

    struct query *first_child;
    struct query *last_child;

    const struct field *field;
    struct query_term *terms;
    uint32_t term_count;
    uint32_t slop;
    const struct column_test *test;
    /* Set by weighing. A leaf that does not use BM25 scores its `weight`. */
    struct bm25 bm25;
};

static inline bool query_matches_chunks(const struct query *query)
{
    return query->term_count > 0 && query->field->chunked;
}

/* Makes nodes for both syntaxes. It remembers its first failure and then makes no more, so a parser
 * needs one check at its end. NULL also stands for text with no word in it, which is left out. */
struct query_builder {
    struct arena *arena;
    const struct schema *schema;
    /* Where a word goes that names no field. */
    const struct field **fields;
    uint32_t field_count;
    varve_error error;

    uint32_t term_count;
    uint32_t costly_count;
    size_t value_count;
    struct buffer words;
    struct word_splitter splitter;
    struct analyzer analyzer;
    const char *stemmer;
};

/* `search_fields` ends with NULL; NULL means every text field. */
varve_status query_builder_open(struct query_builder *builder, struct arena *arena,
                                const struct schema *schema, const char *const *search_fields,
                                varve_error *err);
void query_builder_clear(struct query_builder *builder);

static inline bool query_builder_failed(const struct query_builder *builder)
{
    return builder->error.status != VARVE_OK;
}

struct query *query_new(struct query_builder *builder, enum query_kind kind);
/* Either may be NULL. */
void query_add(struct query *parent, struct query *child, enum occur occur);
/* Gives NULL for no children, and a lone child in its parent's place. Children that all exclude
 * are taken away from everything. */
struct query *query_close(struct query_builder *builder, struct query *parent);

/* Zeroed memory in the builder's arena; NULL on failure. */
void *query_allocate(struct query_builder *builder, size_t size);
/* For a leaf that may need a bitmap of every row, or a scan. */
void query_count_costly(struct query_builder *builder);

struct query *query_has_text(struct query_builder *builder, const struct field *field);

/* In each of these `field` may be NULL, for the builder's fields. */

bool query_has_positions(const struct query_builder *builder, const struct field *field);
/* What was typed as one word. If analysis splits it, the parts stand side by side, or in a field
 * without positions, anywhere. */
struct query *query_word(struct query_builder *builder, const struct field *field,
                         struct bytes text);
/* The words of `text`, within `slop` moves of standing side by side. It leaves out the fields
 * without positions, unless there is no other. */
struct query *query_phrase(struct query_builder *builder, const struct field *field,
                           struct bytes text, uint32_t slop);
/* The words of `text`, of which the last may be unfinished. */
struct query *query_prefix(struct query_builder *builder, const struct field *field,
                           struct bytes text);
/* Adds each word of `text` to `parent` on its own. */
void query_add_words(struct query_builder *builder, struct query *parent, struct bytes text,
                     enum occur occur);

/* The two syntaxes: docs/queries.md. `text` is UTF-8. */
struct query *query_from_search_box(struct query_builder *builder, struct bytes text, bool plain,
                                    bool match_all);
struct query *query_from_language(struct query_builder *builder, bool is_filter, struct bytes text);

/* How many bytes of white space begin `text`. */
size_t leading_space(struct bytes text);
