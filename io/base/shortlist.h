/* The best of many scored labels, which may come in any order. Of equal scores the lower label
 * wins. Newcomers are only appended, and the list is cut back whenever it fills, which costs less
 * than a heap. */
#pragma once

#include "io/base/arena.h"
#include "io/base/error.h"

struct shortlist {
    /* Each has the score's bits, made to sort as scores do, above the label's complement. */
    uint64_t *keys;
    size_t count;
    size_t wanted;
    size_t capacity;
    /* Only a higher score can still be among the best. */
    float floor;
};

/* `wanted` is not 0. */
varve_status shortlist_open(struct shortlist *list, size_t wanted, struct arena *arena,
                            varve_error *err);
/* Leaves only the best, in no order. */
void shortlist_cut(struct shortlist *list);
/* The same, but best first. */
void shortlist_sort(struct shortlist *list);

static inline void shortlist_offer(struct shortlist *list, float score, uint32_t label)
{
    if (!(score > list->floor))
        return;
    /* Adding zero turns -0 into 0. */
    score += 0.0F;
    uint32_t bits = load_u32(&score);
    bits ^= bits >> 31 ? UINT32_MAX : UINT32_C(1) << 31;
    list->keys[list->count++] = (uint64_t)bits << 32 | ~label;
    if (list->count == list->capacity)
        shortlist_cut(list);
}

static inline float shortlist_key_score(uint64_t key)
{
    uint32_t bits = (uint32_t)(key >> 32);
    bits ^= bits >> 31 ? UINT32_C(1) << 31 : UINT32_MAX;
    float score;
    memcpy(&score, &bits, sizeof score);
    return score;
}

static inline float shortlist_score(const struct shortlist *list, size_t place)
{
    return shortlist_key_score(list->keys[place]);
}

static inline uint32_t shortlist_label(const struct shortlist *list, size_t place)
{
    return ~(uint32_t)list->keys[place];
}
