/* Matches one typed word in its ever looser readings. A row scores by the first that it matches:
 * that tier's bonus, and the reading's own score. Every score of a tier is above all of the next,
 * so that is also the row's best, and each tier can be pruned alone. */
#include "libreader/match/clauses.h"

#define MERGED_ROWS 2048

struct tier_matcher {
    struct matcher *matcher;
    float bonus;
};

struct tiers {
    struct matcher base;
    uint32_t count;
    struct tier_matcher tiers[TIER_COUNT];
    uint64_t seen[MERGED_ROWS / 64];
    /* By row, where `seen` has its bit; then in the order of `rows`. */
    float scores[MERGED_ROWS];
    uint32_t rows[MERGED_ROWS];
};

/* Returns the tier's next match from `until` on, or an earlier row. */
static uint32_t add_tier(struct tiers *word, const struct tier_matcher *tier, uint32_t from,
                         uint32_t until, float floor)
{
    /* The floor that is passed on leaves room for rounding, and so would let every tie through. */
    if (floor >= tier->bonus &&
        tier->bonus + tier->matcher->ops->bound(tier->matcher, from, until) <= floor)
        return until;
    uint32_t next = from;
    while (next < until) {
        struct matches found;
        next = tier->matcher->ops->fill(tier->matcher, next, until,
                                        floor_beside(floor, tier->bonus), &found);
        for (uint32_t i = 0; i < found.count; i++) {
            word->scores[found.rows[i] - from] = tier->bonus + found.scores[i];
            bitmap_set(word->seen, found.rows[i] - from);
        }
    }
    return next;
}

static uint32_t tiers_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                           struct matches *out)
{
    struct tiers *word = (struct tiers *)matcher;
    until = LESSER(until, from + MERGED_ROWS);
    uint32_t next = UINT32_MAX;
    /* The loosest goes first, so that a better one takes its place. */
    for (uint32_t i = word->count; i-- > 0;) {
        uint32_t tier_next = add_tier(word, &word->tiers[i], from, until, floor);
        next = LESSER(next, tier_next);
    }
    uint32_t count = 0;
    for (uint32_t index = 0; index < bitmap_words(until - from); index++) {
        while (word->seen[index] != 0) {
            uint32_t place = index * 64 + take_lowest_bit(&word->seen[index]);
            word->rows[count] = from + place;
            word->scores[count] = word->scores[place];
            count += word->scores[count] > floor;
        }
    }
    *out = (struct matches){word->rows, word->scores, count};
    return next;
}

/* A looser reading is asked only about the rows that no better one has, and so perhaps never. */
static void tiers_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                        float *scores)
{
    const struct tiers *word = (struct tiers *)matcher;
    uint8_t places[PROBE_ROWS] = {0};
    uint32_t left_rows[PROBE_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        places[i] = (uint8_t)i;
        left_rows[i] = rows[i];
    }
    for (const struct tier_matcher *tier = word->tiers;
         count > 0 && tier < word->tiers + word->count; tier++) {
        float own[PROBE_ROWS];
        tier->matcher->ops->probe(tier->matcher, left_rows, count, own);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            scores[places[i]] = own[i] >= 0 ? tier->bonus + own[i] : NO_SCORE;
            places[kept] = places[i];
            left_rows[kept] = left_rows[i];
            kept += own[i] < 0;
        }
        count = kept;
    }
}

static float tiers_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    const struct tiers *word = (struct tiers *)matcher;
    for (const struct tier_matcher *tier = word->tiers; tier < word->tiers + word->count; tier++) {
        float bound = tier->matcher->ops->bound(tier->matcher, from, until);
        if (bound >= 0)
            return tier->bonus + bound;
    }
    return NO_SCORE;
}

static uint32_t tiers_horizon(struct matcher *matcher, uint32_t from)
{
    struct matcher *first = ((struct tiers *)matcher)->tiers->matcher;
    return first->ops->horizon(first, from);
}

static const struct matcher_ops tiers_ops = {
    .fill = tiers_fill,
    .probe = tiers_probe,
    .bound = tiers_bound,
    .horizon = tiers_horizon,
};

struct matcher *tiers_matcher_new(struct match_context *context, const struct query *query,
                                  bool scored)
{
    /* A filter's words have no weight, and always match in full. */
    bool is_only_exact = context->only_exact && query->bm25.weight > 0;
    struct tier_matcher tiers[TIER_COUNT];
    uint32_t count = 0;
    uint64_t cost = 0;
    for (const struct query *child = query->first_child; child; child = child->next) {
        bool is_wanted = child->tier == TIER_EXACT || !is_only_exact;
        struct matcher *reading = is_wanted ? matcher_new(context, child, scored) : NULL;
        if (!reading)
            continue;
        tiers[count++] = (struct tier_matcher){reading, scored ? child->bonus : 0};
        cost += reading->cost;
    }
    struct tiers *word = count > 0 ? match_allocate(context, sizeof *word) : NULL;
    if (!word)
        return NULL;
    word->base = (struct matcher){&tiers_ops, context, (uint32_t)LESSER(cost, context->rows)};
    word->count = count;
    memcpy(word->tiers, tiers, count * sizeof *tiers);
    memset(word->seen, 0, sizeof word->seen);
    return &word->base;
}
