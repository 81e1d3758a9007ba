/* Compares a snapshot with a ledger. */
#include <math.h>
#include <stdio.h>

#include "io/format/manifest/checkpoints.h"
#include "libreader/handle/state.h"
#include "tests/support/ledger.h"

#define PAGE_HITS 7
#define NO_MATCH (-INFINITY)

void ledger_read_checkpoints(varve_snapshot *snapshot, uint64_t checkpoints[LEDGER_CHECKPOINTS])
{
    memset(checkpoints, 0, LEDGER_CHECKPOINTS * sizeof *checkpoints);
    struct cursor in = cursor_over(snapshot->view->checkpoints);
    for (struct checkpoint checkpoint; checkpoints_next(&in, &checkpoint);)
        for (size_t i = 0; i < LEDGER_CHECKPOINTS; i++)
            if (bytes_are(checkpoint.name, ledger_checkpoint_names[i]))
                checkpoints[i] = checkpoint.value;
}

static uint32_t key_of_hit(const varve_hit *hit)
{
    return (uint32_t)strtoul(hit->key + 1, NULL, 10) % LEDGER_KEYS;
}

static void check_documents(const struct ledger *ledger, varve_snapshot *snapshot)
{
    bool was_seen[LEDGER_KEYS] = {0};
    SCOPED(buffer) expected = {0};
    varve_iterator *iterator = NULL;
    MUST(varve_snapshot_iterate(snapshot, &iterator, &last_error));
    for (;;) {
        const varve_hit *hit = NULL;
        MUST(varve_iterator_next(iterator, &hit, &last_error));
        if (!hit)
            break;
        uint32_t key = key_of_hit(hit);
        REQUIRE(ledger_shows(&ledger->entries[key]) && !was_seen[key],
                "a deleted document is back: %s", hit->key);
        was_seen[key] = true;
        buffer_reset(&expected);
        ledger_write_document(key, &ledger->entries[key], &expected);
        REQUIRE(
            bytes_equal(bytes_at(hit->document, hit->document_size), buffer_contents(&expected)),
            "a document is wrong: %.700s\nin place of %.*s", hit->document,
            (int)LESSER(expected.size, 700), (const char *)expected.data);
    }
    varve_iterator_free(iterator);
    for (uint32_t key = 0; key < LEDGER_KEYS; key++)
        REQUIRE(was_seen[key] || !ledger_shows(&ledger->entries[key]), "a document is lost: k%u",
                key);
}

/* A search, and what it should give each document. `sought` is what the search is made from. */
struct question {
    varve_request request;
    float (*score)(uint32_t key, const struct ledger_entry *entry, uint64_t sought);
    uint64_t sought;
    /* Otherwise only which documents match is compared. */
    bool has_scores;
    bool finds_the_best;
};

static void ask(const struct ledger *ledger, varve_snapshot *snapshot, struct question question)
{
    static const char *const no_fields[] = {NULL};
    float scores[LEDGER_KEYS];
    size_t total = 0;
    for (uint32_t key = 0; key < LEDGER_KEYS; key++) {
        const struct ledger_entry *entry = &ledger->entries[key];
        scores[key] = ledger_shows(entry) ? question.score(key, entry, question.sought) : NO_MATCH;
        total += scores[key] != NO_MATCH;
    }
    varve_request *request = &question.request;
    request->size = sizeof *request;
    request->limit = PAGE_HITS;
    request->count = true;
    request->fields = no_fields;
    const char *what = request->query ? request->query : request->near[0]->field;
    varve_results *results = NULL;
    MUST(varve_snapshot_search(snapshot, request, &results, &last_error));
    size_t count = varve_results_count(results);
    REQUIRE(varve_results_total(results) == total && count == LESSER(total, PAGE_HITS),
            "a search is wrong: the count of %s", what);
    for (size_t i = 0; i < count; i++) {
        const varve_hit *hit = varve_results_hit(results, i);
        float *score = &scores[key_of_hit(hit)];
        REQUIRE(question.has_scores ? hit->score == *score : *score != NO_MATCH,
                "a search is wrong: %s gave %s", what, hit->key);
        *score = NO_MATCH;
    }
    for (uint32_t key = 0; question.finds_the_best && count > 0 && key < LEDGER_KEYS; key++)
        REQUIRE(scores[key] <= varve_results_hit(results, count - 1)->score,
                "a search is wrong: %s missed k%u", what, key);
    varve_results_free(results);
}

static float matches_if(bool condition)
{
    return condition ? 0 : NO_MATCH;
}

static float has_phrase(uint32_t key, const struct ledger_entry *entry, uint64_t word)
{
    return matches_if((ledger_bits(key, entry->version, FOR_BODY) >> word & 3) == 3);
}

static float has_part_and_tag(uint32_t key, const struct ledger_entry *entry, uint64_t word)
{
    uint64_t words = 0;
    for (unsigned chunk = 0; chunk < ledger_chunk_count(key, entry->version); chunk++)
        words |= ledger_bits(key, entry->version, FOR_PARTS | chunk << 8);
    return matches_if((words >> word & 1) &&
                      ledger_bits(key, entry->columns, FOR_TAGS) / 16 % 3 == word % 3);
}

static float has_tag_price_or_title(uint32_t key, const struct ledger_entry *entry, uint64_t stamp)
{
    return matches_if(ledger_bits(key, entry->columns, FOR_TAGS) % 16 == stamp % 16 ||
                      entry->price > stamp || entry->title == stamp);
}

static void ask_queries(const struct ledger *ledger, varve_snapshot *snapshot, uint64_t *random)
{
    char query[96];
    unsigned word = random_below(random, LEDGER_WORDS - 1);
    snprintf(query, sizeof query, "body:\"w%u w%u\"", word, word + 1);
    ask(ledger, snapshot,
        (struct question){.request.query = query, .score = has_phrase, .sought = word});
    snprintf(query, sizeof query, "+parts:w%u +tags:b%u", word, word % 3);
    ask(ledger, snapshot,
        (struct question){.request.query = query, .score = has_part_and_tag, .sought = word});
    unsigned stamp = ledger->entries[random_below(random, LEDGER_KEYS)].title;
    snprintf(query, sizeof query, "tags:a%u price:>%u title:t%u", stamp % 16, stamp, stamp);
    ask(ledger, snapshot,
        (struct question){
            .request.query = query, .score = has_tag_price_or_title, .sought = stamp});
}

static float dense_score(uint32_t key, const struct ledger_entry *entry, uint64_t query)
{
    int sum = 0;
    for (unsigned place = 0; place < LEDGER_DIM; place++)
        sum += ledger_dense_value(query, place) *
               ledger_dense_value(ledger_bits(key, entry->version, FOR_DENSE), place);
    return (float)sum;
}

static float binary_score(uint32_t key, const struct ledger_entry *entry, uint64_t query)
{
    return (float)-__builtin_popcount(
        (uint32_t)(ledger_bits(key, entry->version, FOR_DENSE) ^ query));
}

/* The query has two dimensions: `first`, with the weight 1, and the next, with 3. */
static float chunk_score(uint32_t key, uint32_t version, unsigned chunk, uint64_t first)
{
    uint64_t bits = ledger_bits(key, version, FOR_SPARSE | chunk << 8);
    int sum = ledger_sparse_weight(bits, (unsigned)first) +
              3 * ledger_sparse_weight(bits, (unsigned)first + 1);
    return sum > 0 ? (float)sum : NO_MATCH;
}

static float terms_score(uint32_t key, const struct ledger_entry *entry, uint64_t first)
{
    return chunk_score(key, entry->version, 0, first);
}

static float impacts_score(uint32_t key, const struct ledger_entry *entry, uint64_t first)
{
    float best = NO_MATCH;
    for (unsigned chunk = 0; chunk < ledger_chunk_count(key, entry->version); chunk++)
        best = fmaxf(best, chunk_score(key, entry->version, chunk, first));
    return best;
}

static void ask_near(const struct ledger *ledger, varve_snapshot *snapshot, varve_near near,
                     struct question question)
{
    near.size = sizeof near;
    const varve_near *list[] = {&near, NULL};
    question.request.near = list;
    question.has_scores = true;
    ask(ledger, snapshot, question);
}

static void ask_nears(const struct ledger *ledger, varve_snapshot *snapshot, uint64_t *random)
{
    static const char *const dense[] = {"flat", "tq", "ivf", "scann"};
    uint64_t bits = random_next(random);
    float values[LEDGER_DIM];
    for (unsigned place = 0; place < LEDGER_DIM; place++)
        values[place] = (float)ledger_dense_value(bits, place);
    /* Without `probes`, so few vectors would be scanned exactly, and their codes never read. */
    for (size_t i = 0; i < COUNT_OF(dense); i++)
        ask_near(ledger, snapshot,
                 (varve_near){.field = dense[i],
                              .values = values,
                              .value_count = LEDGER_DIM,
                              .probes = 2,
                              .rerank = PAGE_HITS},
                 (struct question){.score = dense_score, .sought = bits, .finds_the_best = i == 0});
    for (size_t i = 0; i < COUNT_OF(ledger_binary_fields); i++)
        ask_near(ledger, snapshot,
                 (varve_near){.field = ledger_binary_fields[i],
                              .bits = (const uint8_t *)&bits,
                              .byte_count = sizeof(uint32_t),
                              .probes = 2},
                 (struct question){.score = binary_score, .sought = bits});

    uint32_t first = 1 + random_below(random, LEDGER_SPARSE_DIMENSIONS - 2);
    varve_near sparse = {.field = "terms",
                         .dimensions = (uint32_t[]){first, first + 1},
                         .values = (float[]){1, 3},
                         .value_count = 2};
    ask_near(ledger, snapshot, sparse,
             (struct question){.score = terms_score, .sought = first, .finds_the_best = true});
    sparse.field = "impacts";
    ask_near(ledger, snapshot, sparse,
             (struct question){.score = impacts_score, .sought = first, .finds_the_best = true});
}

void ledger_check(const struct ledger *ledger, varve_snapshot *snapshot, uint64_t *random)
{
    check_documents(ledger, snapshot);
    ask_queries(ledger, snapshot, random);
    ask_nears(ledger, snapshot, random);
}
