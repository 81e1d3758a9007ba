/* A segment with layers over the fixture's column, and the values that each row should have. */
#pragma once

#include "compaction/fold.h"
#include "tests/conformance/reading.h"

struct stack {
    /* Its serials follow the updates. */
    struct specimen specimen;
    /* Each new layer replaces it, so a reference to it is a snapshot. */
    struct segment_state *state;
    /* The rows that any update has touched. */
    uint64_t *updated;
    /* Of struct heap_file: the layers' bytes. */
    struct buffer files;
};

DEFINE_AUTO(segment_state, segment_state_unref)

/* Begins on `specimen`, which is open. */
void stack_start(struct stack *stack, const struct fixture *fixture);
void stack_generate(struct stack *stack, struct fixture *fixture, uint32_t rows,
                    enum presence presence);
void stack_clear(struct stack *stack);

static inline struct column_source stack_source(const struct stack *stack,
                                                const struct fixture *fixture)
{
    return segment_state_column(stack->state, fixture->field);
}

/* The rows [first, end), each with the given chance; the first always. */
struct update {
    uint32_t first;
    uint32_t end;
    uint32_t percent;
    /* The chance that a row is unset. */
    uint32_t unset_percent;
};

/* Adds an overlay of new values. */
void stack_update(struct stack *stack, struct fixture *fixture, struct update update);
/* Adds an overlay, unless `layer` has no rows. */
void stack_add(struct stack *stack, const struct fixture *fixture, const struct layer *layer,
               struct draft *draft);

/* A fold of the newest `count` overlays; or with TO_COLUMN, of all the layers to a column. */
#define TO_COLUMN 0
struct fold fold_of(const struct segment_state *state, const struct fixture *fixture,
                    uint32_t count);
void stack_fold(struct stack *stack, struct fixture *fixture, uint32_t count);

/* Opens a layer in `mapping`. The new state has it in place of the newest `replaced` overlays, or
 * if it is a column, of every layer. */
varve_status state_with_layer(const struct segment_state *state, const struct fixture *fixture,
                              struct mapping *mapping, const struct layer *layer, uint32_t replaced,
                              struct segment_state **out);
/* Checks the layers, as `varve verify` does. */
varve_status verify_layers(const struct segment_state *state);

/* The layers pass verification, and every way of reading gives the rows' values. */
void stack_check(const struct stack *stack, const struct fixture *fixture);
