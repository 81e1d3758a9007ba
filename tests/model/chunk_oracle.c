#include "tests/model/chunk_oracle.h"

#include <math.h>

/* Ranks are a permutation of the documents' numbers. */
#define RANK_STEP 7919
#define RANK_LIMIT 10007

const char chunk_schema[] =
    "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},\"rank\":{\"type\":\"u64\"},"
    "\"title\":{\"type\":\"text\",\"boost\":2,\"reorder\":true},"
    "\"body\":{\"type\":\"text\",\"chunked\":true,\"reorder\":true},"
    "\"notes\":{\"type\":\"text\",\"chunked\":true,\"stored\":false,\"boost\":0.5,"
    "\"reorder\":true}}}";

const char *const text_field_names[TEXT_FIELD_COUNT] = {"title", "body", "notes"};
static const double field_boosts[TEXT_FIELD_COUNT] = {2, 1, 0.5};

void corpus_clear(struct corpus *corpus)
{
    buffer_clear(&corpus->documents);
    buffer_clear(&corpus->texts);
}

/* A few words are everywhere, and most are rare. */
static uint8_t pick_word(uint64_t *random)
{
    uint32_t limit = CHUNK_WORDS;
    for (uint32_t rounds = 1 + random_below(random, 4); rounds > 0; rounds--)
        limit = 1 + random_below(random, limit);
    return (uint8_t)(limit - 1);
}

static void add_texts(struct corpus *corpus, enum text_field field, uint32_t count)
{
    for (struct text text = {.field = field}; text.ordinal < count; text.ordinal++) {
        uint32_t limit = random_below(&corpus->random, 8) == 0 ? COUNT_OF(text.words) : 5;
        text.length = random_below(&corpus->random, limit);
        for (uint32_t i = 0; i < text.length; i++)
            text.words[i] = pick_word(&corpus->random);
        BUFFER_PUSH(&corpus->texts, text);
    }
}

void corpus_add(struct corpus *corpus, uint32_t body_chunks, uint32_t notes_chunks)
{
    struct document document = {
        .is_live = true,
        .rank = DOCUMENT_COUNT(corpus) * RANK_STEP % RANK_LIMIT,
        .first_text = (uint32_t)BUFFER_COUNT(&corpus->texts, struct text),
    };
    add_texts(corpus, TITLE, random_below(&corpus->random, 4) > 0);
    add_texts(corpus, BODY, body_chunks);
    add_texts(corpus, NOTES, notes_chunks);
    document.end_text = (uint32_t)BUFFER_COUNT(&corpus->texts, struct text);
    BUFFER_PUSH(&corpus->documents, document);
}

static void write_text(const struct text *text, struct buffer *json)
{
    if (text->length == 0 && text->ordinal % 2 == 1) {
        buffer_text(json, "null");
        return;
    }
    buffer_u8(json, '"');
    for (uint32_t i = 0; i < text->length; i++)
        buffer_printf(json, "w%u ", text->words[i]);
    buffer_u8(json, '"');
}

void corpus_stage(const struct corpus *corpus, uint32_t number, struct transaction *transaction)
{
    const struct document *document = &DOCUMENTS(corpus)[number];
    const struct text *end = TEXTS(corpus) + document->end_text;
    SCOPED(buffer) json = {0};
    buffer_printf(&json, "{\"add\":{\"id\":%u,\"rank\":%u", number, document->rank);
    for (const struct text *text = TEXTS(corpus) + document->first_text; text < end; text++) {
        bool is_last = text + 1 == end || text[1].field != text->field;
        buffer_u8(&json, ',');
        if (text->ordinal == 0)
            buffer_printf(&json, "\"%s\":%s", text_field_names[text->field], is_last ? "" : "[");
        write_text(text, &json);
        buffer_text(&json, is_last && text->ordinal > 0 ? "]" : "");
    }
    buffer_append(&json, "}}", sizeof "}}");
    MUST(try_stage(transaction, (const char *)json.data));
}

void corpus_count_words(struct corpus *corpus, bool counts_dead)
{
    memset(corpus->totals, 0, sizeof corpus->totals);
    for (uint32_t number = 0; number < DOCUMENT_COUNT(corpus); number++) {
        const struct document *document = &DOCUMENTS(corpus)[number];
        if (!counts_dead && !document->is_live)
            continue;
        for (uint32_t i = document->first_text; i < document->end_text; i++) {
            const struct text *text = &TEXTS(corpus)[i];
            struct field_totals *totals = &corpus->totals[text->field];
            totals->texts++;
            totals->tokens += text->length;
            for (uint32_t place = 0; place < text->length; place++)
                totals->texts_with[text->words[place]] +=
                    !memchr(text->words, text->words[place], place);
        }
    }
}

static void make_leaf(struct clause *leaf, uint64_t *random, struct buffer *text)
{
    uint32_t kind = random_below(random, 20);
    leaf->kind = kind < 2 ? PREFIX : WORDS;
    leaf->word_count = kind >= 15 ? 2 : 1;
    leaf->words[0] = pick_word(random);
    leaf->words[1] = pick_word(random);
    leaf->field = (enum text_field)random_below(random, TEXT_FIELD_COUNT + 1);
    if (leaf->field != TEXT_FIELD_COUNT) {
        buffer_printf(text, "%s:", text_field_names[leaf->field]);
        leaf->kind = kind == 2 ? ANY_VALUE : leaf->kind;
    }
    if (leaf->kind == ANY_VALUE)
        buffer_u8(text, '*');
    else if (leaf->word_count == 2)
        buffer_printf(text, "\"w%u w%u\"", leaf->words[0], leaf->words[1]);
    else
        buffer_printf(text, "w%u%s", leaf->words[0], leaf->kind == PREFIX ? "*" : "");
}

static struct clause *make_clause(struct random_query *query, uint64_t *random, unsigned depth,
                                  double boost);

/* All of its clauses are optional, or all are required, or they have any signs. */
static void make_group(struct random_query *query, uint64_t *random, unsigned depth,
                       struct clause *group)
{
    uint32_t style = random_below(random, 3);
    struct clause **link = &group->first_child;
    buffer_u8(&query->text, '(');
    for (uint32_t left = 1 + random_below(random, style == 0 ? 5 : 3); left > 0; left--) {
        char sign = " +  +-"[style < 2 ? style : 2 + random_below(random, 4)];
        buffer_printf(&query->text, " %c", sign);
        *link = make_clause(query, random, depth + 1, group->boost);
        (*link)->sign = sign;
        link = &(*link)->next;
    }
    buffer_u8(&query->text, ')');
}

static struct clause *make_clause(struct random_query *query, uint64_t *random, unsigned depth,
                                  double boost)
{
    struct clause *clause = &query->clauses[query->clause_count++];
    double factor = random_below(random, 5) == 0 ? random_below(random, 12) / 4.0 : 1;
    clause->boost = boost * factor;
    if (depth < 3 && random_below(random, 10) < (depth == 0 ? 8U : 2U))
        make_group(query, random, depth, clause);
    else
        make_leaf(clause, random, &query->text);
    if (factor != 1)
        buffer_printf(&query->text, "^%g", factor);
    return clause;
}

void random_query_make(struct random_query *query, uint64_t *random)
{
    make_clause(query, random, 0, 1);
    buffer_u8(&query->text, '\0');
}

static bool begins_with(uint32_t word, uint32_t prefix)
{
    return word == prefix || (word >= 10 && begins_with(word / 10, prefix));
}

static uint32_t count_occurrences(const struct clause *leaf, const struct text *text)
{
    if (leaf->field != text->field && leaf->field != TEXT_FIELD_COUNT)
        return 0;
    uint32_t count = leaf->kind == ANY_VALUE;
    for (uint32_t place = 0; place + leaf->word_count <= text->length; place++)
        count += leaf->kind == PREFIX
                     ? begins_with(text->words[place], leaf->words[0])
                     : memcmp(text->words + place, leaf->words, leaf->word_count) == 0;
    return count;
}

static double score_text(const struct corpus *corpus, const struct clause *leaf,
                         const struct text *text)
{
    double frequency = count_occurrences(leaf, text);
    double boost = leaf->boost * field_boosts[text->field];
    if (frequency == 0 || leaf->kind == PREFIX)
        return frequency == 0 ? MISS : boost;
    const struct field_totals *totals = &corpus->totals[text->field];
    double idf = 0;
    for (uint32_t i = 0; i < leaf->word_count; i++) {
        double with = totals->texts_with[leaf->words[i]];
        idf += log(1 + (totals->texts - with + 0.5) / (with + 0.5));
    }
    double norm = 1.2 * (0.25 + 0.75 * text->length * totals->texts / totals->tokens);
    return boost * idf * frequency * 2.2 / (frequency + norm);
}

static bool matches(const struct corpus *corpus, const struct clause *clause,
                    const struct document *document)
{
    bool has_positive = !clause->first_child;
    bool has_match = false;
    for (uint32_t i = document->first_text; has_positive && i < document->end_text; i++)
        has_match |= count_occurrences(clause, &TEXTS(corpus)[i]) > 0;
    for (const struct clause *child = clause->first_child; child; child = child->next) {
        bool child_matches = matches(corpus, child, document);
        if (child->sign == (child_matches ? '-' : '+'))
            return false;
        has_positive |= child->sign != '-';
        has_match |= child_matches;
    }
    return has_match || !has_positive;
}

/* Adds a clause's leaves to the texts in which they occur. Returns what it adds apart from those.
 */
static double add_scores(const struct corpus *corpus, const struct clause *clause,
                         const struct document *document, double *text_scores)
{
    if (clause->boost == 0 || !matches(corpus, clause, document))
        return 0;
    if (clause->kind == ANY_VALUE)
        return clause->boost;
    for (uint32_t i = document->first_text; !clause->first_child && i < document->end_text; i++) {
        double score = score_text(corpus, clause, &TEXTS(corpus)[i]);
        if (score >= 0)
            text_scores[i] = GREATER(text_scores[i], 0) + score;
    }
    double sum = 0;
    for (const struct clause *child = clause->first_child; child; child = child->next)
        sum += add_scores(corpus, child, document, text_scores);
    return sum;
}

double corpus_score(const struct corpus *corpus, const struct random_query *query, uint32_t number,
                    double *text_scores)
{
    const struct document *document = &DOCUMENTS(corpus)[number];
    if (!document->is_live || !matches(corpus, query->clauses, document))
        return MISS;
    for (uint32_t i = document->first_text; i < document->end_text; i++)
        text_scores[i] = MISS;
    double sum = add_scores(corpus, query->clauses, document, text_scores);
    double best[TEXT_FIELD_COUNT] = {0};
    for (uint32_t i = document->first_text; i < document->end_text; i++) {
        enum text_field field = TEXTS(corpus)[i].field;
        best[field] = GREATER(best[field], text_scores[i]);
        text_scores[i] = field == TITLE ? MISS : text_scores[i];
    }
    return sum + best[TITLE] + best[BODY] + best[NOTES];
}
