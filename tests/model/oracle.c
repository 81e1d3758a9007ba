#include "tests/model/oracle.h"

#include <math.h>
#include <stdio.h>

#define LONGEST_PHRASE 3
#define ANY_FIELD ORACLE_FIELDS

static const char *const field_names[ORACLE_FIELDS] = {"title", "body"};
static const double field_boosts[ORACLE_FIELDS] = {2, 1};

void oracle_start(struct oracle *oracle, uint64_t seed, uint32_t most_documents)
{
    *oracle = (struct oracle){.random = seed,
                              .documents = calloc(most_documents, sizeof *oracle->documents)};
}

void oracle_clear(struct oracle *oracle)
{
    for (uint32_t i = 0; i < oracle->count; i++)
        for (int field = 0; field < ORACLE_FIELDS; field++)
            free(oracle->documents[i].words[field]);
    free(oracle->documents);
}

static uint32_t below(struct oracle *oracle, uint32_t limit)
{
    return random_below(&oracle->random, limit);
}

/* A few words are everywhere, and most are rare. */
static uint16_t pick_word(struct oracle *oracle)
{
    uint32_t limit = ORACLE_WORDS;
    for (uint32_t rounds = 1 + below(oracle, 4); rounds > 0; rounds--)
        limit = 1 + below(oracle, limit);
    return (uint16_t)(limit - 1);
}

void oracle_add(struct oracle *oracle, struct transaction *transaction, uint32_t length)
{
    struct oracle_document *document = &oracle->documents[oracle->count];
    document->is_live = true;
    document->lengths[0] = below(oracle, 4);
    document->lengths[1] = 1 + below(oracle, 2 * length);
    SCOPED(buffer) json = {0};
    buffer_printf(&json, "{\"add\":{\"id\":%u", oracle->count++);
    for (int field = 0; field < ORACLE_FIELDS; field++) {
        if (document->lengths[field] == 0)
            continue;
        document->words[field] = malloc(document->lengths[field] * sizeof(uint16_t));
        buffer_printf(&json, ",\"%s\":\"", field_names[field]);
        for (uint32_t i = 0; i < document->lengths[field]; i++) {
            document->words[field][i] = pick_word(oracle);
            buffer_printf(&json, "w%u ", document->words[field][i]);
        }
        buffer_u8(&json, '"');
    }
    buffer_append(&json, "}}", sizeof "}}");
    MUST(try_stage(transaction, (const char *)json.data));
}

void oracle_count_words(struct oracle *oracle, bool counts_dead)
{
    *oracle = (struct oracle){
        .random = oracle->random, .count = oracle->count, .documents = oracle->documents};
    for (const struct oracle_document *document = oracle->documents;
         document < oracle->documents + oracle->count; document++) {
        for (int field = 0; field < ORACLE_FIELDS && (counts_dead || document->is_live); field++) {
            bool seen[ORACLE_WORDS] = {0};
            oracle->rows[field] += document->lengths[field] > 0;
            oracle->tokens[field] += document->lengths[field];
            for (uint32_t i = 0; i < document->lengths[field]; i++) {
                oracle->rows_with[field][document->words[field][i]] +=
                    !seen[document->words[field][i]];
                seen[document->words[field][i]] = true;
            }
        }
    }
}

struct leaf {
    uint32_t count;
    uint16_t words[LONGEST_PHRASE];
    uint32_t slop;
    bool is_prefix;
};

struct placing {
    const struct leaf *leaf;
    const uint16_t *text;
    int length;
    int places[LONGEST_PHRASE];
};

/* Whether the words from `next` on have places of their own, each of which would have the phrase
 * start within the slop of where the others would. */
static bool can_place(struct placing *placing, uint32_t next, int least, int greatest)
{
    int slop = (int)placing->leaf->slop;
    if (next >= placing->leaf->count || next >= LONGEST_PHRASE)
        return true;
    for (int start = greatest - slop; start <= least + slop; start++) {
        int place = start + (int)next;
        bool fits = place >= 0 && place < placing->length &&
                    placing->text[place] == placing->leaf->words[next];
        for (uint32_t i = 0; i < next; i++)
            fits &= placing->places[i] != place;
        placing->places[next] = place;
        if (fits && can_place(placing, next + 1, LESSER(least, start), GREATER(greatest, start)))
            return true;
    }
    return false;
}

static bool begins_with(uint32_t word, uint32_t prefix)
{
    return word == prefix || (word >= 10 && begins_with(word / 10, prefix));
}

static double score_field(const struct oracle *oracle, const struct leaf *leaf,
                          const struct oracle_document *document, int field)
{
    struct placing placing = {leaf, document->words[field], (int)document->lengths[field], {0}};
    double frequency = 0;
    for (int place = 0; place < placing.length; place++) {
        placing.places[0] = place;
        if (leaf->is_prefix && begins_with(placing.text[place], leaf->words[0]))
            return field_boosts[field];
        frequency += placing.text[place] == leaf->words[0] && can_place(&placing, 1, place, place);
    }
    if (frequency == 0)
        return MISS;
    double rows = (double)oracle->rows[field];
    double idf = 0;
    for (uint32_t i = 0; i < leaf->count; i++) {
        double with = oracle->rows_with[field][leaf->words[i]];
        idf += log(1 + (rows - with + 0.5) / (with + 0.5));
    }
    double norm = 1.2 * (0.25 + 0.75 * placing.length * rows / (double)oracle->tokens[field]);
    return field_boosts[field] * idf * frequency * 2.2 / (frequency + norm);
}

static double add_optional(double sum, double score)
{
    if (score < 0)
        return sum;
    return sum < 0 ? score : sum + score;
}

static void write_leaf(const struct leaf *leaf, int field, struct buffer *text)
{
    if (field != ANY_FIELD)
        buffer_printf(text, "%s:", field_names[field]);
    buffer_text(text, leaf->count > 1 ? "\"" : "");
    for (uint32_t i = 0; i < leaf->count; i++)
        buffer_printf(text, "%sw%u", i > 0 ? " " : "", leaf->words[i]);
    if (leaf->count > 1)
        buffer_printf(text, "\"~%u", leaf->slop);
    buffer_text(text, leaf->is_prefix ? "*" : "");
}

static void make_leaf(struct oracle *oracle, struct buffer *text, double *scores)
{
    uint32_t kind = below(oracle, 10);
    struct leaf leaf = {.count = kind < 3 ? 2 + below(oracle, 2) : 1, .is_prefix = kind == 3};
    leaf.slop = kind == 0 ? 1 + below(oracle, 4) : 0;
    for (uint32_t i = 0; i < leaf.count; i++)
        leaf.words[i] = pick_word(oracle);
    int chosen = (int)below(oracle, ORACLE_FIELDS + 1);
    write_leaf(&leaf, chosen, text);
    for (uint32_t i = 0; i < oracle->count; i++) {
        scores[i] = MISS;
        for (int field = 0; field < ORACLE_FIELDS; field++)
            if (chosen == field || chosen == ANY_FIELD)
                scores[i] = add_optional(scores[i],
                                         score_field(oracle, &leaf, &oracle->documents[i], field));
        /* How much a sloppy match counts is not checked, only that it is one. */
        if (leaf.slop > 0 && scores[i] >= 0)
            scores[i] = NAN;
    }
}

static void make_query(struct oracle *oracle, unsigned depth, struct buffer *text, double *scores);

static void make_group(struct oracle *oracle, unsigned depth, struct buffer *text, double *scores)
{
    AUTO_FREE double *child = calloc(oracle->count, sizeof *child);
    AUTO_FREE bool *is_out = calloc(oracle->count, sizeof *is_out);
    uint32_t style = below(oracle, 3);
    bool has_positive = false;
    for (uint32_t i = 0; i < oracle->count; i++)
        scores[i] = MISS;
    for (uint32_t left = 1 + below(oracle, style == 0 ? 8 : 3); left > 0; left--) {
        char sign = " +  +-"[style < 2 ? style : 2 + below(oracle, 4)];
        has_positive |= sign != '-';
        buffer_printf(text, " %c", sign);
        make_query(oracle, depth + 1, text, child);
        for (uint32_t i = 0; i < oracle->count; i++) {
            bool misses = child[i] < 0;
            is_out[i] |= misses ? sign == '+' : sign == '-';
            scores[i] = add_optional(scores[i], child[i]);
        }
    }
    for (uint32_t i = 0; i < oracle->count; i++)
        scores[i] = is_out[i] ? MISS : has_positive ? scores[i] : 0;
}

static void make_query(struct oracle *oracle, unsigned depth, struct buffer *text, double *scores)
{
    bool is_group = below(oracle, 10) < (depth == 0 ? 8U : depth < 3 ? 2U : 0U);
    buffer_text(text, is_group ? "(" : "");
    if (is_group)
        make_group(oracle, depth, text, scores);
    else
        make_leaf(oracle, text, scores);
    buffer_text(text, is_group ? ")" : "");
    if (below(oracle, 5) != 0)
        return;
    double boost = below(oracle, 12) / 4.0;
    buffer_printf(text, "^%g", boost);
    for (uint32_t i = 0; i < oracle->count; i++)
        scores[i] = scores[i] < 0 ? MISS : scores[i] * boost;
}

void oracle_query(struct oracle *oracle, struct buffer *text, double *scores)
{
    make_query(oracle, 0, text, scores);
    buffer_u8(text, '\0');
    for (uint32_t i = 0; i < oracle->count; i++)
        scores[i] = oracle->documents[i].is_live ? scores[i] : MISS;
}
