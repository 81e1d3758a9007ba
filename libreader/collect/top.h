/* Keeps the best rows of a search. Of equal scores the earlier row wins, and rows arrive in order,
 * so a newcomer must be strictly above the floor. */
#pragma once

#include "libreader/match/matcher.h"
#include <float.h>

struct top_entry {
    /* The score's bits, which sort as scores do, above a number that falls with each arrival. */
    uint64_t rank;
    uint32_t segment;
    uint32_t row;
};

static inline struct top_entry top_entry_of(float score, uint32_t arrival, uint32_t segment,
                                            uint32_t row)
{
    return (struct top_entry){(uint64_t)load_u32(&score) << 32 | ~arrival, segment, row};
}

static inline float top_entry_score(const struct top_entry *entry)
{
    uint32_t bits = (uint32_t)(entry->rank >> 32);
    float score;
    memcpy(&score, &bits, sizeof score);
    return score;
}

static inline uint32_t top_entry_arrival(const struct top_entry *entry)
{
    return ~(uint32_t)entry->rank;
}

struct top {
    /* A heap with the worst entry first. */
    struct top_entry *entries;
    size_t count;
    size_t capacity;
    uint32_t arrivals;
};

static inline varve_status top_open(struct top *top, size_t capacity, struct arena *arena,
                                    varve_error *err)
{
    *top = (struct top){.entries = ARENA_ARRAY(arena, struct top_entry, capacity),
                        .capacity = capacity};
    return top->entries ? VARVE_OK : fail_memory(err);
}

static inline float top_floor(const struct top *top)
{
    return top->count < top->capacity ? NO_SCORE : top_entry_score(top->entries);
}

/* A little lower, so that a score which equals the floor is above it. */
static inline float top_floor_for_ties(const struct top *top)
{
    float floor = top_floor(top);
    return floor > FLT_MIN ? floor * (1 - FLT_EPSILON) : NO_SCORE;
}

/* Dead rows are passed over here, so they never raise the floor. `live` may be NULL. */
void top_offer(struct top *top, uint32_t segment, const struct matches *matches,
               const uint64_t *live);

/* For rows that come in any order: the entry's arrival is the row's place among all. */
void top_offer_entry(struct top *top, struct top_entry entry);
/* Puts the best entry first. Nothing is offered afterwards. */
void top_sort(struct top *top);
