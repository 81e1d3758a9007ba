/* A reader of the soak: it checks each new snapshot, keeps a few, and checks them again later. */
#include <signal.h>

#include "io/base/hash.h"
#include "io/format/manifest/checkpoints.h"
#include "libreader/handle/state.h"
#include "tests/soak/soak.h"

#define MOST_HELD 2
#define FOLLOWER_EVERY 15
#define TRIM_EVERY 8
#define REOPEN_EVERY 64
#define VERIFY_EVERY 512
#define RANKED_HITS 50

const char *const writer_names[WRITERS] = {"north", "east", "south", "west"};

struct held {
    struct sighting sighting;
    uint64_t ranking;
};

void rest(uint32_t mean_us, uint64_t *random)
{
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, SIGUSR1);
    struct timespec time = timespec_of_us(random_below(random, 2 * mean_us));
    sigtimedwait(&wake, NULL, &time);
}

static uint32_t checkpoint_in(varve_snapshot *snapshot, const char *name)
{
    struct cursor in = cursor_over(snapshot->view->checkpoints);
    for (struct checkpoint checkpoint; checkpoints_next(&in, &checkpoint);)
        if (bytes_are(checkpoint.name, name))
            return (uint32_t)checkpoint.value;
    return 0;
}

static void raise_to(_Atomic uint32_t *greatest, uint32_t number)
{
    uint32_t present = *greatest;
    while (present < number && !atomic_compare_exchange_weak(greatest, &present, number))
        continue;
}

static void read_proposal(struct account *account, unsigned writer, struct sighting *sighting)
{
    uint32_t number = sighting->numbers[writer];
    const struct proposal *proposal = &account->proposals[number % PROPOSALS_KEPT];
    raise_to(&account->seen, number);
    memcpy(sighting->ledger.entries + writer * KEYS_EACH, proposal->entries,
           sizeof proposal->entries);
    REQUIRE(proposal->number == number, "commit %u of %s did not happen, but a snapshot has it",
            number, writer_names[writer]);
}

void sighting_take(struct board *board, varve_reader *reader, struct sighting *sighting)
{
    uint32_t least[WRITERS];
    for (unsigned writer = 0; writer < WRITERS; writer++) {
        uint32_t acknowledged = board->accounts[writer].acknowledged;
        uint32_t seen = board->accounts[writer].seen;
        least[writer] = GREATER(acknowledged, seen);
    }
    MUST(varve_reader_snapshot(reader, &sighting->snapshot, &last_error));
    for (unsigned writer = 0; writer < WRITERS; writer++) {
        sighting->numbers[writer] = checkpoint_in(sighting->snapshot, writer_names[writer]);
        REQUIRE(sighting->numbers[writer] >= least[writer],
                "commit %u of %s is lost: the newest snapshot has %u", least[writer],
                writer_names[writer], sighting->numbers[writer]);
        read_proposal(&board->accounts[writer], writer, sighting);
    }
}

/* The ledger knows neither scores of text nor the order of ties, but they must not change. */
static uint64_t digest_ranking(varve_snapshot *snapshot)
{
    varve_results *results = search_for_keys(
        snapshot, (varve_request){.text = "w1 w7 w20", .limit = RANKED_HITS, .soft_deleted = true});
    uint64_t digest = varve_snapshot_live_rows(snapshot);
    for (size_t i = 0; i < varve_results_count(results); i++) {
        const varve_hit *hit = varve_results_hit(results, i);
        digest = hash_bytes(bytes_at(hit->key, hit->key_size), digest);
        digest = hash_bytes(bytes_at(&hit->score, sizeof hit->score), digest);
    }
    varve_results_free(results);
    return digest;
}

static void take(struct board *board, varve_reader *reader, struct held *held, uint64_t *random)
{
    sighting_take(board, reader, &held->sighting);
    ledger_check(&held->sighting.ledger, held->sighting.snapshot, random);
    held->ranking = digest_ranking(held->sighting.snapshot);
    board->figures[SNAPSHOTS]++;
}

static void let_go(struct board *board, struct held *held, uint64_t *random)
{
    varve_snapshot *snapshot = TAKE(held->sighting.snapshot);
    if (!snapshot)
        return;
    ledger_check(&held->sighting.ledger, snapshot, random);
    REQUIRE(digest_ranking(snapshot) == held->ranking, "the ranking in a snapshot has changed");
    varve_snapshot_release(snapshot);
    board->figures[RECHECKS]++;
}

static varve_reader *open_reader(const struct board *board, unsigned place)
{
    varve_reader_options options = {.size = sizeof options, .follow = place % FOLLOWER_EVERY == 0};
    varve_reader *reader = NULL;
    MUST(varve_reader_open(board->path, &options, &reader, &last_error));
    return reader;
}

void run_reader(struct board *board, unsigned place, uint64_t random)
{
    varve_reader *reader = open_reader(board, place);
    struct held held[MOST_HELD] = {0};
    while (!board->is_over) {
        /* The new one comes first, since that is when a blow is likeliest to land. */
        struct held newest;
        take(board, reader, &newest, &random);
        struct held *slot = &held[random_below(&random, MOST_HELD)];
        let_go(board, slot, &random);
        *slot = newest;
        if (random_below(&random, TRIM_EVERY) == 0)
            varve_reader_trim(reader);
        if (random_below(&random, VERIFY_EVERY) == 0)
            MUST(varve_verify(board->path, NULL, &last_error));
        /* The others keep one handle, so that whatever it leaks adds up. */
        if (place % 4 == 2 && random_below(&random, REOPEN_EVERY) == 0) {
            varve_reader_close(reader);
            reader = open_reader(board, place);
        }
        board->heard_us[WRITERS + place] = monotonic_us();
        rest(board->pace.snapshot_us, &random);
    }
    for (size_t i = 0; i < MOST_HELD; i++)
        let_go(board, &held[i], &random);
    varve_reader_close(reader);
}
