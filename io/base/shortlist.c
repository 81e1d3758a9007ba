#include "io/base/shortlist.h"

#include "io/base/scramble.h"

#include <math.h>

#define SPARE_KEYS 16
#define FEW_KEYS 8

varve_status shortlist_open(struct shortlist *list, size_t wanted, struct arena *arena,
                            varve_error *err)
{
    *list = (struct shortlist){
        .wanted = wanted, .capacity = 2 * wanted + SPARE_KEYS, .floor = -INFINITY};
    list->keys = ARENA_ARRAY(arena, uint64_t, list->capacity);
    return list->keys ? VARVE_OK : fail_memory(err);
}

/* Moves the keys that are at least `least` to the front, with no branch to mispredict, and returns
 * how many they are. */
static size_t gather_from(uint64_t *keys, size_t count, uint64_t least)
{
    size_t gathered = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        keys[i] = keys[gathered];
        keys[gathered] = key;
        gathered += key >= least;
    }
    return gathered;
}

/* The median of three, at places that depend on the keys, so that no usual order is a bad one. */
static uint64_t choose_pivot(const uint64_t *keys, size_t count)
{
    uint64_t seed = keys[0];
    uint64_t bits = scramble_next(&seed);
    uint64_t a = keys[(bits >> 32) * count >> 32];
    uint64_t b = keys[(bits & UINT32_MAX) * count >> 32];
    uint64_t c = keys[count / 2];
    return GREATER(LESSER(a, b), LESSER(GREATER(a, b), c));
}

/* The keys before `first` are greater than those from `end` on. Any between are in their places. */
struct split {
    size_t first;
    size_t end;
};

static struct split split_keys(uint64_t *keys, size_t count)
{
    uint64_t pivot = choose_pivot(keys, count);
    size_t greater = gather_from(keys, count, pivot + 1);
    return (struct split){greater, greater > 0 ? greater : gather_from(keys, count, pivot)};
}

static void sort_few(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        for (size_t at = 0; at < i; at++) {
            uint64_t other = keys[at];
            keys[at] = GREATER(key, other);
            key = LESSER(key, other);
        }
        keys[i] = key;
    }
}

/* Puts at `place` the key that sorting would, with the greater ones before it. */
static void select_key(uint64_t *keys, size_t count, size_t place)
{
    while (count > FEW_KEYS) {
        struct split split = split_keys(keys, count);
        if (place >= split.first && place < split.end)
            return;
        size_t passed = place < split.first ? 0 : split.end;
        count = place < split.first ? split.first : count - passed;
        keys += passed;
        place -= passed;
    }
    sort_few(keys, count);
}

static void sort_keys(uint64_t *keys, size_t count)
{
    while (count > FEW_KEYS) {
        struct split split = split_keys(keys, count);
        sort_keys(keys, split.first);
        keys += split.end;
        count -= split.end;
    }
    sort_few(keys, count);
}

void shortlist_cut(struct shortlist *list)
{
    if (list->count < list->wanted)
        return;
    select_key(list->keys, list->count, list->wanted - 1);
    list->count = list->wanted;
    /* Just under the last score, since an equal one may come with a lower label. */
    list->floor = nextafterf(shortlist_score(list, list->wanted - 1), -INFINITY);
}

void shortlist_sort(struct shortlist *list)
{
    shortlist_cut(list);
    sort_keys(list->keys, list->count);
}
