/* Where each operation of a transaction came from, so that a rejection can name its file and line.
 * Evenly spaced lines share one entry, so an ordinary file costs the same however long it is.
 * Uneven ones cost about a byte each. */
#pragma once

#include <limits.h>

#include "io/base/arena.h"
#include "io/base/buffer.h"

/* Stands for --where. */
#define WHERE_LINE 0

struct origin {
    /* NULL for an operand of the command line; `line` then counts those, or is WHERE_LINE. */
    const char *file;
    uint64_t line;
};

/* Why the command itself could not make an operation of a record. */
struct refusal {
    const char *code;
    const char *message;
};

struct origins {
    struct buffer runs;
    struct buffer steps;
    uint64_t last_line;
    struct buffer refusals;
    struct arena messages;
    uint64_t count;
    /* How many operations of the input went into earlier transactions. */
    uint64_t earlier;
};

/* Notes the origin of the next operation. Its `file` is borrowed. */
varve_status origins_add(struct origins *origins, struct origin origin, varve_error *err);

/* All zeros if no operation has that position. */
struct origin origins_find(const struct origins *origins, uint64_t position);

/* Notes that the next operation only stands in for a refused record. The message is copied. */
varve_status origins_refuse_next(struct origins *origins, struct refusal refusal, varve_error *err);

/* NULL if that operation is what it seems. */
const struct refusal *origins_find_refusal(const struct origins *origins, uint64_t position);

/* Moves on to the next transaction of the same input. */
void origins_advance(struct origins *origins);

void origins_clear(struct origins *origins);

struct place {
    char text[PATH_MAX + 32];
};

/* "books.jsonl:3", "key 2" or "--where" */
struct place origin_place(struct origin origin);
