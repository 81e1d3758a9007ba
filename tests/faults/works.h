/* Each thing that Varve does to an index, as a piece of work in which calls can be made to fail. */
#pragma once

#include "tests/support/ledger.h"

/* A copy of the model index, and what it holds. */
struct trial {
    struct fixture fixture;
    struct ledger ledger;
    /* For a commit: its operations, and what the index holds after it. */
    struct buffer operations;
    struct ledger next;
    uint64_t random;
    uint32_t stamp;
    /* A reader's old snapshot, whose files no work may remove. */
    varve_snapshot *pinned;
    /* What a work that only reads has found. */
    struct buffer answer;
};

struct work {
    const char *name;
    /* It may be NULL. No call fails in it. */
    void (*prepare)(struct trial *trial);
    /* It calls nothing but the product. */
    varve_status (*run)(struct trial *trial, varve_error *err);
};

extern const struct work works[];
extern const size_t work_count;

/* Fills an empty index with several segments, overlays, models and orders. */
void build_model_index(struct trial *trial);
void draw_operations(struct trial *trial, uint32_t count);
varve_status commit_operations(struct trial *trial, varve_error *err);
