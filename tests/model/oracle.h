/* Random documents and queries, and their scores worked out the slow way from the definitions. */
#pragma once

#include "tests/support/fixture.h"

#define ORACLE_WORDS 300
#define ORACLE_FIELDS 2
#define MISS (-1.0)

struct oracle_document {
    bool is_live;
    /* 0 where the field is missing. */
    uint32_t lengths[ORACLE_FIELDS];
    uint16_t *words[ORACLE_FIELDS];
};

struct oracle {
    uint64_t random;
    uint32_t count;
    struct oracle_document *documents;
    /* Over dead documents too, until they are said to be dropped. */
    uint64_t rows[ORACLE_FIELDS];
    uint64_t tokens[ORACLE_FIELDS];
    uint32_t rows_with[ORACLE_FIELDS][ORACLE_WORDS];
};

void oracle_start(struct oracle *oracle, uint64_t seed, uint32_t most_documents);
void oracle_clear(struct oracle *oracle);

/* Stages a new document, whose key is its number, with a body of about `length` words. */
void oracle_add(struct oracle *oracle, struct transaction *transaction, uint32_t length);
void oracle_count_words(struct oracle *oracle, bool counts_dead);

/* Writes a random query in the strict language, and gives each document's score: MISS, or NaN for a
 * match whose score it does not know. */
void oracle_query(struct oracle *oracle, struct buffer *text, double *scores);
