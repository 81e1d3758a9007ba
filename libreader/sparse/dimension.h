/* One dimension of a query in a MaxScore section. Any call may name any records, though ascending
 * calls are the fast ones. Damage fails the records' context, and ends the list. */
#pragma once

#include "io/format/maxscore/maxscore.h"
#include "libreader/sparse/records.h"

/* Sums for the records from `from` up to `until`. */
struct window_sums {
    uint32_t from;
    uint32_t until;
    double *sums;
    /* A record's bit is set once its sum is above `needed`. */
    uint64_t *marks;
    double needed;
};

struct dimension {
    struct records *records;
    float weight;
    struct maxscore_list list;
    /* Where the last search of the skip table ended. */
    uint32_t near;
    /* Blocks from this one on have yet to be counted as read. */
    uint32_t first_unread;

    uint32_t loaded;
    struct maxscore_block block;
    /* NULL until they are needed. */
    const uint8_t *weights;
    float room[MAXSCORE_ARRAY];
};

/* `which` is a place in the query. False if the section lacks it. */
bool dimension_open(struct dimension *dimension, struct records *records, size_t which);
/* No record in the range scores more; NO_SCORE if none has it. */
float dimension_bound(struct dimension *dimension, uint32_t from, uint32_t until);
/* Returns the next record that has it, or one before that, but past the window. */
uint32_t dimension_add(struct dimension *dimension, const struct window_sums *window);
/* Gives each of the ascending records, at most PROBE_ROWS, its score or NO_SCORE. */
void dimension_probe(struct dimension *dimension, const uint32_t *records, uint32_t count,
                     float *scores);
