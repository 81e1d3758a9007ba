/* Random documents with chunked fields, random queries, and what each document and each of its
 * chunks should score, worked out the slow way from the definitions. */
#pragma once

#include "tests/support/fixture.h"

#define CHUNK_WORDS 120
#define MISS (-1.0)

enum text_field {
    /* Not chunked: it has one text, or none. */
    TITLE,
    BODY,
    NOTES,
    TEXT_FIELD_COUNT,
};

extern const char chunk_schema[];
extern const char *const text_field_names[TEXT_FIELD_COUNT];

/* A chunk, or a title. */
struct text {
    enum text_field field;
    uint32_t ordinal;
    uint32_t length;
    uint8_t words[16];
};

struct document {
    bool is_live;
    /* A column. Each document has its own. */
    uint32_t rank;
    /* Its texts, in order of field and ordinal. */
    uint32_t first_text;
    uint32_t end_text;
};

struct corpus {
    uint64_t random;
    /* Of struct document, and of struct text. */
    struct buffer documents;
    struct buffer texts;
    /* Over dead documents too, until they are said to be dropped. */
    struct field_totals {
        double texts;
        double tokens;
        double texts_with[CHUNK_WORDS];
    } totals[TEXT_FIELD_COUNT];
};

#define DOCUMENTS(corpus) BUFFER_ITEMS(&(corpus)->documents, struct document)
#define DOCUMENT_COUNT(corpus) ((uint32_t)BUFFER_COUNT(&(corpus)->documents, struct document))
#define TEXTS(corpus) BUFFER_ITEMS(&(corpus)->texts, struct text)

void corpus_clear(struct corpus *corpus);

/* Makes up a document, whose key is its number. */
void corpus_add(struct corpus *corpus, uint32_t body_chunks, uint32_t notes_chunks);
void corpus_stage(const struct corpus *corpus, uint32_t number, struct transaction *transaction);
void corpus_count_words(struct corpus *corpus, bool counts_dead);

#define MOST_CLAUSES 256

/* A query is a tree of these, with the first for its root. */
struct clause {
    /* In its group: '+', '-' or ' '. */
    char sign;
    /* With those of its groups. */
    double boost;
    /* A group has no words. */
    struct clause *first_child;
    struct clause *next;
    uint32_t word_count;
    uint8_t words[2];
    enum {
        WORDS,
        PREFIX,
        ANY_VALUE
    } kind;
    /* TEXT_FIELD_COUNT stands for them all. */
    enum text_field field;
};

struct random_query {
    struct clause clauses[MOST_CLAUSES];
    uint32_t clause_count;
    /* In the strict language. */
    struct buffer text;
};

/* `query` is zeroed. */
void random_query_make(struct random_query *query, uint64_t *random);

static inline void random_query_clear(struct random_query *query)
{
    buffer_clear(&query->text);
}

/* The document's score, or MISS. If it matches, `text_scores` gets the score of each of its chunks,
 * at the text's own number; MISS for those that a hit should not name. */
double corpus_score(const struct corpus *corpus, const struct random_query *query, uint32_t number,
                    double *text_scores);
