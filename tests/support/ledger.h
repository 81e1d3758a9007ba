/* What an index with every type and method of field should hold, as a plain array. A document
 * follows from its key and four stamps, so a few numbers stand for all of it. */
#pragma once

#include "io/base/clock.h"
#include "tests/support/fixture.h"

#define LEDGER_KEYS 96
#define LEDGER_CHECKPOINTS 2
#define LEDGER_RETENTION_US (20 * US_PER_SECOND)

struct ledger_entry {
    /* Of its upsert; 0 where the key is absent. */
    uint32_t version;
    /* Of the last update of one column, of all the others, and of a text. */
    uint32_t price;
    uint32_t columns;
    uint32_t title;
    /* Unless 0, it was soft-deleted, and not before this time. */
    uint64_t hidden_us;
};

struct ledger {
    struct ledger_entry entries[LEDGER_KEYS];
    uint64_t checkpoints[LEDGER_CHECKPOINTS];
};

extern const char ledger_schema[];
extern const char *const ledger_checkpoint_names[LEDGER_CHECKPOINTS];
/* Fields that can be trained. */
extern const char *const ledger_trained_fields[4];
extern const char *const ledger_binary_fields[3];

static inline bool ledger_shows(const struct ledger_entry *entry)
{
    return entry->version != 0 && entry->hidden_us == 0;
}

/* Each of these appends an operation to `out`, and changes the ledger as that would. */
void ledger_upsert(struct ledger *ledger, uint32_t key, uint32_t stamp, struct buffer *out);
/* Any that the index must accept. `began_us` is a time before the transaction began. */
void ledger_draw(struct ledger *ledger, uint32_t stamp, uint64_t began_us, uint64_t *random,
                 struct buffer *out);
/* It comes first in its transaction. */
void ledger_delete_where(struct ledger *ledger, uint32_t least_price, uint32_t greatest_price,
                         struct buffer *out);

void ledger_write_document(uint32_t key, const struct ledger_entry *entry, struct buffer *out);
/* The numbers that a document's vectors, words and tags are made from. */
uint64_t ledger_bits(uint32_t key, uint32_t stamp, unsigned purpose);

enum ledger_purpose {
    FOR_BODY,
    FOR_PARTS,
    FOR_TAGS,
    FOR_DENSE,
    FOR_SPARSE,
    FOR_BALLAST,
};

#define LEDGER_WORDS 24
#define LEDGER_DIM 8
#define LEDGER_SPARSE_DIMENSIONS 12
#define LEDGER_HEAVIEST 255

/* Vectors have small whole values, so every score is exact. */
static inline int ledger_dense_value(uint64_t bits, unsigned place)
{
    return (int)(bits >> 4 * place & 15) + 1;
}

/* 0 where it is absent. The first is always the heaviest, so that BMP's scale is 1. */
static inline int ledger_sparse_weight(uint64_t bits, unsigned dimension)
{
    return dimension == 0 ? LEDGER_HEAVIEST : GREATER((int)(bits >> 4 * dimension & 15) - 9, 0);
}

static inline unsigned ledger_chunk_count(uint32_t key, uint32_t version)
{
    return 1 + (key + version) % 3;
}

void ledger_read_checkpoints(varve_snapshot *snapshot, uint64_t checkpoints[LEDGER_CHECKPOINTS]);
/* Compares every document, and a search of each representation. It fails the test on any
 * difference. */
void ledger_check(const struct ledger *ledger, varve_snapshot *snapshot, uint64_t *random);
