/* The one client that writes. It tells the history what it was told. */
#include "daemon/commit/fields.h"
#include "daemon/staging/group.h"
#include "tests/simulation/world.h"

#define LONGEST_PAUSE_US (3 * US_PER_SECOND)
#define MOST_ADDED_FIELDS 3

/* JSON text, and the tree that has been parsed from it. */
struct parsed {
    struct buffer text;
    struct json_parser *parser;
};

static void parsed_clear(struct parsed *parsed)
{
    buffer_clear(&parsed->text);
    if (parsed->parser)
        json_parser_free(parsed->parser);
}

static const struct json *parse(struct parsed *parsed)
{
    const struct json *json = NULL;
    parsed->parser = parsed->parser ? parsed->parser : json_parser_new(2);
    MUST(json_parse(parsed->parser, buffer_contents(&parsed->text), &json, &last_error));
    buffer_reset(&parsed->text);
    return json;
}

static struct checkpoint next_checkpoint(struct world *world, struct ledger *ledger, size_t which)
{
    ledger->checkpoints[which] = ++world->stamp;
    return (struct checkpoint){bytes_of(ledger_checkpoint_names[which]),
                               ledger->checkpoints[which]};
}

static void note_outcome(struct world *world, size_t attempt, varve_status status)
{
    if (status == VARVE_OK) {
        history_keep(&world->history, attempt);
        world->current = attempt;
        world->happened->commits++;
    } else if (status != VARVE_UNKNOWN_OUTCOME) {
        history_refuse(&world->history, attempt);
    }
}

static varve_status stage_some(struct world *world, struct transaction *transaction,
                               struct ledger *ledger, uint64_t began_us, varve_error *err)
{
    static const uint32_t sizes[] = {1, 1, 1, 3, 8, 20, 120};
    uint32_t count = sizes[random_below(&world->random, COUNT_OF(sizes))];
    SCOPED(parsed) operation = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t price = random_below(&world->random, world->stamp);
        if (i == 0 && one_in(world, 12))
            ledger_delete_where(ledger, price, price + world->stamp / 8, &operation.text);
        else
            ledger_draw(ledger, ++world->stamp, began_us, &world->random, &operation.text);
        TRY(transaction_stage(transaction, parse(&operation), err));
        /* Long enough for maintenance to replace the segments that it has changed. */
        if (one_in(world, 2 * count))
            schedule_sleep(random_below(&world->random, LONGEST_PAUSE_US));
    }
    return VARVE_OK;
}

static varve_status run_transaction(struct world *world, varve_error *err)
{
    struct ledger ledger = history_at(&world->history, world->current)->ledger;
    uint64_t began_us = wall_clock_us();
    AUTO(transaction) *transaction = NULL;
    TRY(transaction_begin(world->machine->fixture.writer, &transaction, err));
    TRY(transaction_set_options(
        transaction,
        &(struct transaction_options){.checkpoint = next_checkpoint(world, &ledger, 0)}, err));
    TRY(stage_some(world, transaction, &ledger, began_us, err));
    if (one_in(world, 4)) {
        TRY(transaction_prepare(transaction, err));
        schedule_sleep(random_below(&world->random, LONGEST_PAUSE_US));
    }
    if (one_in(world, 16))
        return VARVE_OK;
    size_t attempt = history_add(&world->history, &ledger);
    uint64_t generation = 0;
    varve_status status = transaction_commit(transaction, &generation, err);
    note_outcome(world, attempt, status);
    return status;
}

/* It changes nothing, but no commit that was in doubt may happen after it. */
static varve_status run_empty_transaction(struct world *world, varve_error *err)
{
    AUTO(transaction) *transaction = NULL;
    uint64_t generation = 0;
    TRY(transaction_begin(world->machine->fixture.writer, &transaction, err));
    TRY(transaction_commit(transaction, &generation, err));
    history_settle(&world->history);
    return VARVE_OK;
}

/* If they fail together, each is tried alone; so either may commit, or both. */
static void run_group(struct world *world)
{
    struct ledger ledgers[3];
    for (size_t i = 0; i < COUNT_OF(ledgers); i++)
        ledgers[i] = history_at(&world->history, world->current)->ledger;
    SCOPED(parsed) first = {0};
    SCOPED(parsed) second = {0};
    struct group_member members[2] = {0};
    for (uint32_t i = 0; i < 2; i++) {
        struct parsed *operations = i == 0 ? &first : &second;
        uint32_t key = 2 * random_below(&world->random, LEDGER_KEYS / 2) + i;
        buffer_u8(&operations->text, '[');
        ledger_upsert(&ledgers[i], key, ++world->stamp, &operations->text);
        buffer_u8(&operations->text, ']');
        members[i].operations = parse(operations);
        members[i].options.checkpoint = next_checkpoint(world, &ledgers[i], i);
        ledgers[2].entries[key] = ledgers[i].entries[key];
        ledgers[2].checkpoints[i] = ledgers[i].checkpoints[i];
    }
    size_t attempts[3];
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        attempts[i] = history_add(&world->history, &ledgers[i]);
    group_commit(world->machine->fixture.writer,
                 (struct group_member *[]){&members[0], &members[1]}, 2);

    varve_status statuses[2];
    for (size_t i = 0; i < 2; i++) {
        statuses[i] = members[i].error.status;
        expect_or_excuse(world, statuses[i], &members[i].error);
        outcome_clear(&members[i].outcome);
    }
    bool may_be_both = statuses[0] == VARVE_OK || (statuses[0] == VARVE_UNKNOWN_OUTCOME &&
                                                   statuses[1] == VARVE_UNKNOWN_OUTCOME);
    note_outcome(world, attempts[0], statuses[0]);
    note_outcome(world, attempts[1], statuses[0] == VARVE_OK ? VARVE_IO : statuses[1]);
    note_outcome(world, attempts[2], may_be_both ? statuses[1] : VARVE_IO);
}

static varve_status add_field(struct world *world, varve_error *err)
{
    SCOPED(parsed) addition = {0};
    buffer_printf(&addition.text, "{\"fields\":{\"added%u\":{\"type\":\"keyword\"}}}",
                  random_below(&world->random, MOST_ADDED_FIELDS));
    uint64_t generation = 0;
    return writer_add_fields(world->machine->fixture.writer, parse(&addition), &generation, err);
}

void client_commit(struct world *world)
{
    varve_error error;
    if (one_in(world, 8))
        run_group(world);
    else if (one_in(world, 16))
        expect_or_excuse(world, run_empty_transaction(world, &error), &error);
    else if (one_in(world, 40))
        expect_or_excuse(world, add_field(world, &error), &error);
    else
        expect_or_excuse(world, run_transaction(world, &error), &error);
}

void run_client(void *context)
{
    struct world *world = context;
    for (; world->commits_left > 0 && !world->machine->disk.is_dead; world->commits_left--) {
        client_commit(world);
        /* The moment of a reply is a crash point too, though it is no step of the disk. */
        if (!world->machine->disk.is_dead && one_in(world, world->steps_per_check))
            check_power_cut(world->machine);
        if (one_in(world, 3))
            schedule_sleep(random_below(&world->random, LONGEST_PAUSE_US));
        if (one_in(world, 40))
            break;
    }
}
