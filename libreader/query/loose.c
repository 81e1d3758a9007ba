#include "libreader/query/loose.h"

#include "libreader/query/variants.h"

/* Typos get no more of the limit on costly clauses than this, so that they never make a search
 * fail. */
#define MOST_COSTLY_FOR_TYPOS (MAX_QUERY_PREFIXES / 4)

static void add_tier(struct query *tiers, struct query *reading, enum tier tier)
{
    if (reading)
        reading->tier = tier;
    query_add(tiers, reading, OCCUR_SHOULD);
}

struct query *query_as_tiers(struct query_builder *builder, struct query *exact)
{
    struct query *tiers = exact ? query_new(builder, QUERY_TIERS) : NULL;
    add_tier(tiers, exact, TIER_EXACT);
    return tiers;
}

/* "spider-m" may become "spider-man", "spiderman" or "spider man". */
static void add_completions(struct query_builder *builder, struct query *any,
                            const struct field *field, struct words words)
{
    struct word whole = words_as_one(words);
    if (whole.kind != WORD_END)
        query_add(any, query_completions(builder, field, whole.text), OCCUR_SHOULD);
    struct word last = words_take_last(&words);
    if (words.count == 0)
        return;
    struct query *both = query_new(builder, QUERY_BOOLEAN);
    query_add(both, query_word(builder, field, words), OCCUR_MUST);
    query_add(both, query_completions(builder, field, last.text), OCCUR_MUST);
    query_add(any, both, OCCUR_SHOULD);
}

static bool may_have_typos(struct query_builder *builder, struct word word,
                           struct looseness looseness, uint32_t field_count)
{
    if (looseness.typos == 0 || (word.kind != WORD_PLAIN && word.kind != WORD_JOINED))
        return false;
    return looseness.typos != TYPOS_BY_LENGTH ||
           (builder->typo_word_count++ < MAX_TYPO_WORDS &&
            builder->costly_count + 2 * field_count <= MOST_COSTLY_FOR_TYPOS);
}

struct query *query_loose(struct query_builder *builder, const struct field *field,
                          struct words words, struct looseness looseness)
{
    struct query *tiers = query_as_tiers(builder, query_word(builder, field, words));
    if (!tiers)
        return NULL;
    struct field_list fields = fields_reached(builder, &field);
    struct word whole = words_as_one(words);
    bool has_typos = may_have_typos(builder, whole, looseness, fields.count);
    struct query *readings[TIER_COUNT] = {0};
    for (enum tier tier = TIER_COMPLETED; tier < TIER_COUNT; tier++)
        readings[tier] = query_new(builder, QUERY_BOOLEAN);
    for (uint32_t i = 0; i < fields.count && !query_builder_failed(builder); i++) {
        if (looseness.is_unfinished)
            add_completions(builder, readings[TIER_COMPLETED], fields.list[i], words);
        if (has_typos)
            query_add_misspellings(builder, readings, fields.list[i], whole.text, looseness);
    }
    for (enum tier tier = TIER_COMPLETED; tier < TIER_COUNT; tier++)
        add_tier(tiers, query_close(builder, readings[tier]), tier);
    return tiers;
}
