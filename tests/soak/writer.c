/* A writer of the soak: it commits to its own keys through the socket, settles each commit that is
 * in doubt, and reads back each that was acknowledged. */
#include <stdio.h>
#include <varve/client.h>

#include "tests/soak/soak.h"

#define MOST_OPERATIONS 5
#define DELETE_WHERE_EVERY 32
#define PREPARE_EVERY 16
#define RETRY_US (10 * US_PER_MS)
/* Each writer's stamps, and so its prices, have a range to themselves. */
#define STAMP_BITS 28
#define DELETED_PRICES 6
/* Enough for several calls, and for a segment with a file of its own. */
#define GHOSTS PLAIN_OR_SANITIZED(400, 100)
/* A soft delete is undone only in the first half of its period, so that a commit can be late. */
#define LATENESS_US (LEDGER_RETENTION_US / 2)
/* A quarter of the keys lie untouched for this long, so that soft deletes expire. */
#define FALLOW_US (2 * LEDGER_RETENTION_US)

struct author {
    struct board *board;
    struct account *account;
    unsigned place;
    uint64_t random;
    varve_client *client;
    varve_reader *reader;
    /* Only its own keys, as of its last commit and as of the one in hand. */
    struct ledger settled;
    struct ledger proposed;
    /* Of the commit in hand: each operation ends with a NUL. */
    uint32_t number;
    struct buffer operations;
    uint64_t drawn_us;
};

static bool may_touch(const struct author *author, uint32_t key)
{
    return key / KEYS_EACH == author->place && (key + author->drawn_us / FALLOW_US) % 4 != 0;
}

/* The ledger draws from all keys, so this draws until it gets one of the writer's. */
static void draw_operation(struct author *author, uint32_t stamp)
{
    struct buffer *out = &author->operations;
    size_t start = out->size;
    for (;; out->size = start) {
        struct ledger trial = author->proposed;
        ledger_draw(&trial, stamp, author->drawn_us - LATENESS_US, &author->random, out);
        buffer_u8(out, '\0');
        const char *key = strstr((const char *)out->data + start, ":\"k") + strlen(":\"k");
        if (may_touch(author, (uint32_t)strtoul(key, NULL, 10))) {
            author->proposed = trial;
            return;
        }
    }
}

/* Documents that are soft-deleted in the commit that adds them. They give maintenance real work,
 * and no search may ever find one. */
static void add_ghosts(struct author *author, uint32_t stamp)
{
    struct ledger_entry entry = {stamp, stamp, stamp, stamp, 0};
    struct buffer *out = &author->operations;
    uint32_t first = LEDGER_KEYS + random_below(&author->random, 16 * GHOSTS);
    for (uint32_t key = first; key < first + GHOSTS; key++) {
        buffer_text(out, "{\"upsert\":");
        ledger_write_document(key, &entry, out);
        buffer_printf(out, "}%c{\"soft_delete\":\"k%u\"}%c", '\0', key, '\0');
    }
}

static struct proposal *proposal_in_hand(const struct author *author)
{
    return &author->account->proposals[author->number % PROPOSALS_KEPT];
}

static void propose(struct author *author)
{
    uint64_t *random = &author->random;
    uint32_t stamp = (author->place + 1) << STAMP_BITS | ++author->number;
    author->proposed = author->settled;
    author->drawn_us = wall_clock_us();
    buffer_reset(&author->operations);
    if (random_below(random, DELETE_WHERE_EVERY) == 0) {
        ledger_delete_where(&author->proposed, stamp - DELETED_PRICES, stamp, &author->operations);
        buffer_u8(&author->operations, '\0');
    }
    for (uint32_t left = 1 + random_below(random, MOST_OPERATIONS); left > 0; left--)
        draw_operation(author, stamp);
    if (random_below(random, author->board->pace.commits_per_rarity) == 0)
        add_ghosts(author, stamp);

    struct proposal *proposal = proposal_in_hand(author);
    proposal->number = 0;
    memcpy(proposal->entries, author->proposed.entries + author->place * KEYS_EACH,
           sizeof proposal->entries);
    proposal->number = author->number;
}

/* A failure on the way comes back from the call that ends the transaction. */
static void stage(struct author *author)
{
    varve_transaction_options options = {.size = sizeof options,
                                         .checkpoint_name = writer_names[author->place],
                                         .checkpoint = author->number};
    MUST(varve_client_begin(author->client, &options, &last_error));
    const char *operation = (const char *)author->operations.data;
    for (const char *end = operation + author->operations.size; operation < end;
         operation += strlen(operation) + 1)
        varve_client_apply(author->client, operation, strlen(operation), NULL);
}

static bool daemon_has_gone(varve_status status)
{
    return status == VARVE_UNAVAILABLE || status == VARVE_CANCELLED ||
           status == VARVE_UNKNOWN_OUTCOME;
}

/* Whether the commit in doubt happened. An empty one settles that. */
static bool settle(struct author *author)
{
    varve_status status;
    while (daemon_has_gone(status = varve_client_commit(author->client, NULL, &last_error)))
        rest(RETRY_US, &author->random);
    MUST(status);
    struct sighting sighting;
    sighting_take(author->board, author->reader, &sighting);
    varve_snapshot_release(sighting.snapshot);
    return sighting.numbers[author->place] == author->number;
}

/* Whether it was committed. After a doubt it either looks, or relies on the checkpoint. */
static bool commit(struct author *author)
{
    for (bool is_in_doubt = false;; rest(RETRY_US, &author->random)) {
        stage(author);
        if (random_below(&author->random, PREPARE_EVERY) == 0 && !is_in_doubt &&
            varve_client_prepare(author->client, NULL, NULL) == VARVE_OK &&
            random_below(&author->random, 2)) {
            MUST(varve_client_abort(author->client, &last_error));
            return false;
        }
        const varve_commit *result = NULL;
        varve_status status = varve_client_commit(author->client, &result, &last_error);
        if (status == VARVE_REJECTED && wall_clock_us() > author->drawn_us + LATENESS_US)
            return false;
        if (!daemon_has_gone(status)) {
            MUST(status);
            REQUIRE(is_in_doubt || !result->skipped, "a commit happened that was said to fail");
            author->board->figures[DOUBTS_COMMITTED] += result->skipped;
            return true;
        }
        if (status != VARVE_UNKNOWN_OUTCOME)
            continue;
        author->board->figures[DOUBTS] += !is_in_doubt;
        is_in_doubt = true;
        if (random_below(&author->random, 2)) {
            bool happened = settle(author);
            author->board->figures[DOUBTS_COMMITTED] += happened;
            return happened;
        }
    }
}

static void check_document(varve_snapshot *snapshot, uint32_t key, const struct ledger_entry *entry)
{
    char name[16];
    snprintf(name, sizeof name, "k%u", key);
    AUTO_FREE char *json = NULL;
    EXPECT(ledger_shows(entry) ? VARVE_OK : VARVE_NOT_FOUND,
           varve_snapshot_get(snapshot, name, strlen(name), &json, &last_error));
    SCOPED(buffer) expected = {0};
    ledger_write_document(key, entry, &expected);
    REQUIRE(!json || bytes_are(buffer_contents(&expected), json),
            "an acknowledged change is missing: %.700s", json);
}

static void acknowledge(struct author *author)
{
    author->account->acknowledged = author->number;
    struct sighting sighting;
    sighting_take(author->board, author->reader, &sighting);
    const struct ledger_entry *entries = author->proposed.entries;
    for (uint32_t key = 0; key < LEDGER_KEYS; key++)
        if (memcmp(&entries[key], &author->settled.entries[key], sizeof *entries) != 0)
            check_document(sighting.snapshot, key, &entries[key]);
    varve_snapshot_release(sighting.snapshot);
    author->settled = author->proposed;
    author->board->figures[COMMITS]++;
}

static void withdraw(struct author *author)
{
    proposal_in_hand(author)->number = 0;
    REQUIRE(author->account->seen < author->number, "a snapshot had a commit that did not happen");
}

static varve_status send_job(struct author *author)
{
    static const varve_merge_options compacting = {.size = sizeof compacting, .compact = true};
    static const varve_purge_options impatient = {.size = sizeof impatient, .has_timeout = true};
    varve_client *client = author->client;
    uint32_t choice = random_below(&author->random, 4 + COUNT_OF(ledger_trained_fields));
    varve_status status;
    switch (choice) {
    case 0:
        return varve_client_merge(client, random_below(&author->random, 2) ? &compacting : NULL,
                                  NULL, &last_error);
    case 1:
        return varve_client_compact(client, NULL, NULL, &last_error);
    case 2:
        return varve_client_reorder(client, NULL, NULL, &last_error);
    case 3:
        /* Readers are in its way. */
        status = varve_client_purge(client, &impatient, NULL, &last_error);
        return status == VARVE_TIMEOUT ? VARVE_OK : status;
    default:
        /* At first there are too few vectors. */
        status = varve_client_train(client, ledger_trained_fields[choice - 4], NULL, &last_error);
        return status == VARVE_INVALID ? VARVE_OK : status;
    }
}

static void request_job(struct author *author)
{
    varve_status status = send_job(author);
    if (daemon_has_gone(status))
        return;
    MUST(status);
    author->board->figures[REQUESTED_JOBS]++;
}

void run_writer(struct board *board, unsigned place, uint64_t random)
{
    struct author author = {
        .board = board, .account = &board->accounts[place], .place = place, .random = random};
    varve_client_options options = {.size = sizeof options, .no_private_daemon = true};
    MUST(varve_client_open(board->path, &options, &author.client, &last_error));
    MUST(varve_reader_open(board->path, NULL, &author.reader, &last_error));
    while (!board->is_over) {
        propose(&author);
        if (commit(&author))
            acknowledge(&author);
        else
            withdraw(&author);
        if (random_below(&author.random, board->pace.commits_per_rarity) == 0)
            request_job(&author);
        board->heard_us[place] = monotonic_us();
        rest(board->pace.commit_us, &author.random);
    }
    buffer_clear(&author.operations);
    varve_reader_close(author.reader);
    varve_client_close(author.client);
}
