#include "libreader/collect/top.h"

#include "io/base/bitmap.h"

static inline bool is_worse(const struct top_entry *a, const struct top_entry *b)
{
    return a->rank < b->rank;
}

static void push(struct top *top, struct top_entry entry)
{
    size_t at = top->count++;
    for (; at > 0 && is_worse(&entry, &top->entries[(at - 1) / 2]); at = (at - 1) / 2)
        top->entries[at] = top->entries[(at - 1) / 2];
    top->entries[at] = entry;
}

static inline void replace_worst(struct top_entry *entries, size_t count, struct top_entry entry)
{
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        size_t other = child + (child + 1 < count);
        child += is_worse(&entries[other], &entries[child]);
        if (!is_worse(&entries[child], &entry))
            break;
        entries[at] = entries[child];
        at = child;
    }
    entries[at] = entry;
}

void top_offer(struct top *top, uint32_t segment, const struct matches *matches,
               const uint64_t *live)
{
    float floor = top_floor(top);
    for (uint32_t i = 0; i < matches->count; i++) {
        if (matches->scores[i] <= floor || (live && !bitmap_get(live, matches->rows[i])))
            continue;
        struct top_entry entry =
            top_entry_of(matches->scores[i], top->arrivals++, segment, matches->rows[i]);
        if (top->count < top->capacity)
            push(top, entry);
        else
            replace_worst(top->entries, top->count, entry);
        floor = top_floor(top);
    }
}

void top_offer_entry(struct top *top, struct top_entry entry)
{
    if (top->count < top->capacity)
        push(top, entry);
    else if (is_worse(top->entries, &entry))
        replace_worst(top->entries, top->count, entry);
}

void top_sort(struct top *top)
{
    for (size_t count = top->count; count > 1; count--) {
        struct top_entry worst = top->entries[0];
        replace_worst(top->entries, count - 1, top->entries[count - 1]);
        top->entries[count - 1] = worst;
    }
}
