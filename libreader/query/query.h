/* A query after analysis: a tree whose leaves are terms of one field. It lies in an arena. */
#pragma once

#include <varve/reader.h>

#include "io/analysis/analyzer.h"
#include "io/analysis/words.h"
#include "io/format/text/postings.h"
#include "io/schema/sparse.h"
#include "libreader/match/deadline.h"
#include "libreader/query/column_test.h"
#include "libreader/view/view.h"

/* Each kind has a row in the table `matcher_makers`. */
enum query_kind {
    QUERY_ALL,
    QUERY_HAS_TEXT,
    QUERY_HAS_VECTOR,
    /* Has a vector that shares a dimension with this one. */
    QUERY_SPARSE,
    QUERY_TERM,
    QUERY_PHRASE,
    /* Any of its terms, some of which are prefixes, for a constant score. */
    QUERY_PREFIX,
    /* The same, but it scores as a word that occurs once. */
    QUERY_VARIANTS,
    QUERY_COLUMN,
    /* With no children it matches nothing. */
    QUERY_BOOLEAN,
    /* One typed word. Its children are ever looser readings of it, and the first that matches
     * scores. */
    QUERY_TIERS,
    QUERY_KIND_COUNT,
};

/* A node's part in its parent. */
enum occur {
    OCCUR_SHOULD,
    OCCUR_MUST,
    OCCUR_MUST_NOT,
};

enum tier {
    TIER_EXACT,
    TIER_COMPLETED,
    TIER_ONE_TYPO,
    /* Two typos, or one in a word that is also unfinished. */
    TIER_FAR,
    TIER_COUNT,
};

struct query_term {
    struct bytes text;
    bool is_prefix;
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
    const struct sparse_vector *sparse;
    /* Of variants: about how many rows have the commonest. */
    uint32_t likely_rows;

    /* For a child of tiers. Weighing sets the bonus, which is added to its score. */
    enum tier tier;
    float bonus;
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
    const struct view *view;
    const struct schema *schema;
    struct deadline deadline;
    /* Where a word goes that names no field. */
    const struct field **fields;
    uint32_t field_count;
    varve_error error;

    uint32_t term_count;
    uint32_t costly_count;
    size_t value_count;
    uint32_t typo_word_count;
    /* Of struct word. */
    struct buffer words;
    struct analyzer analyzer;
    const char *stemmer;
};

/* `search_fields` ends with NULL; NULL means every text field. */
varve_status query_builder_open(struct query_builder *builder, struct arena *arena,
                                const struct view *view, const char *const *search_fields,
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

/* For a text field or a vector field. */
struct query *query_has_value(struct query_builder *builder, const struct field *field);

/* The word as the field indexes it, or with no stem; empty on failure. It lies in the arena. */
struct bytes query_analyse(struct query_builder *builder, const struct field *field,
                           struct bytes word, bool stems);

/* A leaf with room for its terms. */
struct query *query_new_leaf(struct query_builder *builder, enum query_kind kind,
                             const struct field *field, size_t term_count);

/* The two syntaxes: docs/queries.md. `text` is UTF-8. */
struct query *query_from_search_box(struct query_builder *builder, struct bytes text,
                                    const varve_request *request);
struct query *query_from_language(struct query_builder *builder, bool is_filter, struct bytes text);

/* How many bytes of white space begin `text`. */
size_t leading_space(struct bytes text);
