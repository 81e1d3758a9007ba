#include "tests/support/model.h"

#include <stdio.h>

#define BALLAST_EVERY 16

/* Bit N says that the document has the word wN. */
static uint64_t words_of(uint32_t key, uint32_t version)
{
    uint64_t state = (uint64_t)key << 32 | version;
    uint64_t words = random_next(&state);
    return words & random_next(&state);
}

static void write_start(struct buffer *out, uint32_t key, uint32_t version)
{
    buffer_printf(out, "{\"id\":\"k%u\",\"version\":%u,\"body\":\"", key, version);
    for (unsigned word = 0; word < MODEL_WORDS; word++)
        if (words_of(key, version) >> word & 1)
            buffer_printf(out, "w%u ", word);
    buffer_text(out, "\",\"ballast\":\"");
}

/* Random characters from # to Z, which need no escapes and compress badly. */
static void write_ballast(struct buffer *out, uint64_t state, uint32_t size)
{
    uint8_t *ballast = buffer_reserve(out, size);
    REQUIRE(ballast, "out of memory");
    uint64_t digits = 0;
    for (uint32_t i = 0; i < size; i++) {
        digits = i % 8 == 0 ? random_next(&state) : digits / 56;
        ballast[i] = (uint8_t)('#' + digits % 56);
    }
    out->size += size;
}

varve_status model_put(struct key_model *model, struct transaction *transaction, const char *verb,
                       uint32_t key, uint32_t version, uint32_t ballast)
{
    SCOPED(buffer) operation = {0};
    buffer_printf(&operation, "{\"%s\":", verb);
    write_start(&operation, key, version);
    if ((key + version) % BALLAST_EVERY == 0 && ballast > 0)
        write_ballast(&operation, key + version, ballast);
    buffer_append(&operation, "\"}}", sizeof "\"}}");
    model->versions[key] = version;
    return try_stage(transaction, (const char *)operation.data);
}

varve_status model_delete(struct key_model *model, struct transaction *transaction, uint32_t key)
{
    char operation[32];
    snprintf(operation, sizeof operation, "{\"delete\":\"k%u\"}", key);
    model->versions[key] = 0;
    return try_stage(transaction, operation);
}

void model_commit_range(struct key_model *model, struct fixture *fixture, uint32_t first,
                        uint32_t end, uint32_t version, uint32_t ballast)
{
    struct transaction *transaction = begin(fixture);
    for (uint32_t key = first; key < end; key++)
        MUST(version > 0 ? model_put(model, transaction, "upsert", key, version, ballast)
                         : model_delete(model, transaction, key));
    MUST(try_commit(transaction));
}

bool model_matches(const struct key_model *model, varve_snapshot *snapshot)
{
    uint64_t live = 0;
    for (uint32_t key = 0; key < MODEL_KEYS; key++) {
        char name[16];
        snprintf(name, sizeof name, "k%u", key);
        if (version_in(snapshot, name) != model->versions[key])
            return false;
        live += model->versions[key] != 0;
    }
    return varve_snapshot_live_rows(snapshot) == live;
}

static void check_iteration(const struct key_model *model, varve_snapshot *snapshot)
{
    struct key_model unseen = *model;
    varve_iterator *iterator = NULL;
    MUST(varve_snapshot_iterate(snapshot, &iterator, &last_error));
    for (;;) {
        const varve_hit *hit = NULL;
        MUST(varve_iterator_next(iterator, &hit, &last_error));
        if (!hit)
            break;
        uint32_t key = (uint32_t)strtoul(hit->key + 1, NULL, 10);
        SCOPED(buffer) start = {0};
        write_start(&start, key, unseen.versions[key]);
        REQUIRE(bytes_start_with(bytes_of(hit->document), buffer_contents(&start)),
                "%s is wrong or came twice", hit->key);
        unseen.versions[key] = 0;
    }
    varve_iterator_free(iterator);
    REQUIRE(memcmp(&unseen, &(struct key_model){0}, sizeof unseen) == 0,
            "iteration missed a document");
}

void model_check(const struct key_model *model, varve_snapshot *snapshot)
{
    REQUIRE(model_matches(model, snapshot), "generation %" PRIu64 " differs from the model",
            varve_snapshot_generation(snapshot));
    check_iteration(model, snapshot);
    for (unsigned word = 0; word < MODEL_WORDS; word++) {
        uint64_t expected = 0;
        for (uint32_t key = 0; key < MODEL_KEYS; key++)
            expected +=
                model->versions[key] != 0 && (words_of(key, model->versions[key]) >> word & 1);
        char query[16];
        snprintf(query, sizeof query, "w%u", word);
        REQUIRE(count_matches(snapshot, query) == expected, "%s has the wrong count", query);
    }
}

void model_check_index(const struct key_model *model, struct fixture *fixture)
{
    varve_snapshot *snapshot = take_snapshot(fixture);
    model_check(model, snapshot);
    varve_snapshot_release(snapshot);
    varve_reader_trim(fixture->reader);
    MUST(varve_verify(fixture->path, NULL, &last_error));
}
