#include "tools/cli/batch.h"

#include <inttypes.h>

#include "io/base/clock.h"
#include "io/base/cursor.h"
#include "io/base/limits.h"
#include "tools/cli/handles.h"
#include "tools/cli/human.h"
#include "tools/cli/meter.h"
#include "tools/cli/outcome.h"
#include "tools/cli/print.h"

#define MOST_HELD_BYTES (32 * MIB)
/* A private daemon keeps other writers out until its client is closed. */
#define LINGER_US (200 * US_PER_MS)

/* Closing the client aborts any transaction. */
static void batch_clear(struct batch *batch)
{
    meter_erase();
    varve_client_close(batch->client);
    origins_clear(&batch->origins);
    buffer_clear(&batch->held);
    arena_clear(&batch->option_texts);
}

static varve_status read_options(struct batch *batch, varve_error *err)
{
    const struct command *command = batch->command;
    varve_transaction_options *options = &batch->options;
    *options = (varve_transaction_options){
        .size = sizeof *options,
        .skip_bad = command_has(command, OPTION_SKIP_BAD),
        .prune = command_has(command, OPTION_PRUNE),
    };
    TRY(command_list(command, OPTION_KEEP, &batch->option_texts, &options->keep, err));
    if (!command_has(command, OPTION_CHECKPOINT))
        return VARVE_OK;
    struct bytes name;
    option_read_checkpoint(command->values[OPTION_CHECKPOINT], &name, &options->checkpoint);
    options->checkpoint_name = (const char *)arena_copy(&batch->option_texts, name).data;
    return options->checkpoint_name ? VARVE_OK : fail_memory(err);
}

/* Opens the transaction with the records that were held for it. */
static varve_status begin(struct batch *batch, varve_error *err)
{
    if (batch->is_begun)
        return VARVE_OK;
    if (!batch->client)
        TRY(open_client(batch->command, &batch->client, err));
    TRY(varve_client_begin(batch->client, &batch->options, err));
    batch->is_begun = true;
    batch->close_at_us = NEVER;
    struct cursor in = cursor_over(buffer_contents(&batch->held));
    for (uint64_t i = 0; i < batch->origins.count; i++) {
        uint64_t size = cursor_varint(&in);
        struct bytes record = cursor_sized(&in);
        TRY(batch->send(batch->client, (const char *)record.data, size, err));
    }
    buffer_reset(&batch->held);
    return VARVE_OK;
}

static varve_status commit(struct batch *batch, varve_error *err)
{
    TRY(begin(batch, err));
    struct outcome outcome = {.client = batch->client, .origins = &batch->origins};
    varve_status status = varve_client_commit(batch->client, &outcome.commit, err);
    if (status != VARVE_OK && status != VARVE_REJECTED)
        return status;
    status = outcome_report(batch->command, &outcome, err);
    /* The commit stands even if it could not be reported. */
    if (outcome.commit->committed) {
        batch->generation = outcome.commit->generation;
        batch->last_committed = origins_find(&batch->origins, batch->origins.count - 1);
        origins_advance(&batch->origins);
    }
    batch->is_begun = false;
    batch->commit_at_us = NEVER;
    batch->close_at_us = monotonic_us() + LINGER_US;
    return status;
}

static bool is_divided(const struct batch *batch)
{
    return (batch->command->given & WITH_BATCHING) != 0;
}

varve_status batch_add_directly(struct batch *batch, struct origin origin, varve_error *err)
{
    TRY(begin(batch, err));
    return origins_add(&batch->origins, origin, err);
}

static varve_status hold(struct batch *batch, struct bytes record, size_t size,
                         struct origin origin, varve_error *err)
{
    const struct command *command = batch->command;
    if (batch->origins.count == 0 && command_has(command, OPTION_COMMIT_INTERVAL))
        batch->commit_at_us = monotonic_us() + command->numbers[OPTION_COMMIT_INTERVAL] * US_PER_MS;
    buffer_varint(&batch->held, size);
    buffer_sized(&batch->held, record);
    TRY(buffer_check(&batch->held, err));
    return origins_add(&batch->origins, origin, err);
}

/* An interval allows an early commit, so with one no transaction stays open for more input. */
static bool is_complete(const struct batch *batch)
{
    return batch->origins.count == batch->command->numbers[OPTION_COMMIT_EVERY] ||
           (batch->is_begun && command_has(batch->command, OPTION_COMMIT_INTERVAL));
}

/* `size` is the record's own, unless that is past its limit: the client then reads none of it. */
static varve_status add(struct batch *batch, struct bytes record, size_t size, struct origin origin,
                        varve_error *err)
{
    if (is_divided(batch) && !batch->is_begun &&
        batch->held.size + record.size <= MOST_HELD_BYTES) {
        TRY(hold(batch, record, size, origin, err));
    } else {
        TRY(batch_add_directly(batch, origin, err));
        TRY(batch->send(batch->client, (const char *)record.data, size, err));
    }
    return is_complete(batch) ? commit(batch, err) : VARVE_OK;
}

varve_status batch_add(struct batch *batch, struct bytes record, struct origin origin,
                       varve_error *err)
{
    return add(batch, record, record.size, origin, err);
}

varve_status batch_add_oversized(struct batch *batch, size_t size, struct origin origin,
                                 varve_error *err)
{
    return add(batch, bytes_of(""), size, origin, err);
}

/* Nothing at all is neither a document nor a key. */
varve_status batch_add_refused(struct batch *batch, const char *code, const char *message,
                               struct origin origin, varve_error *err)
{
    TRY(origins_refuse_next(&batch->origins, (struct refusal){code, message}, err));
    return batch_add(batch, bytes_of(""), origin, err);
}

varve_status batch_create_index(struct batch *batch, struct bytes schema, varve_error *err)
{
    TRY(open_client(batch->command, &batch->client, err));
    return varve_client_create(batch->client, (const char *)schema.data, schema.size,
                               &batch->created_generation, err);
}

/* Its schema was inferred from a bad input, and would bind the next attempt. Another writer may
 * have used it meanwhile, and then it stays. */
static varve_status drop_if_unused(struct batch *batch, varve_error *err)
{
    const char *text = NULL;
    SCOPED(parsed) status = {0};
    TRY(varve_client_abort(batch->client, err));
    TRY(varve_client_status(batch->client, &text, err));
    TRY(parsed_read(&status, bytes_of(text), err));
    if (json_member_u64(status.root, "generation") != batch->created_generation)
        return VARVE_OK;
    TRY(varve_client_drop(batch->client, err));
    print_message("varve: %s was not created after all", batch->command->path);
    return VARVE_OK;
}

static void undo_creation(struct batch *batch)
{
    varve_error cause;
    if (batch->created_generation == 0 || batch->generation > 0 || !batch->client)
        return;
    if (drop_if_unused(batch, &cause) != VARVE_OK)
        print_message("varve: the new index could not be dropped again: %s", cause.message);
}

uint64_t batch_wake_at(const struct batch *batch)
{
    return LESSER(batch->commit_at_us, batch->close_at_us);
}

varve_status batch_wake(struct batch *batch, varve_error *err)
{
    if (monotonic_us() >= batch->commit_at_us)
        return commit(batch, err);
    varve_client_close(TAKE(batch->client));
    batch->close_at_us = NEVER;
    return VARVE_OK;
}

/* An input with no records still gets its one result. */
static varve_status finish(struct batch *batch, varve_error *err)
{
    return batch->origins.count > 0 || batch->generation == 0 ? commit(batch, err) : VARVE_OK;
}

static varve_status fail_partway(const struct batch *batch, varve_error *err)
{
    varve_error cause = *err;
    return fail(
        err, cause.status, "committed as far as %s (%s, generation %" PRIu64 "); after that: %s",
        origin_place(batch->last_committed).text,
        spell_count(batch->origins.earlier, "record").text, batch->generation, cause.message);
}

varve_status batch_run(struct command *command, send_function *send,
                       varve_status (*fill)(struct batch *batch, varve_error *err),
                       varve_error *err)
{
    SCOPED(batch) batch = {
        .command = command, .send = send, .commit_at_us = NEVER, .close_at_us = NEVER};
    TRY(read_options(&batch, err));
    varve_status status = fill(&batch, err);
    if (status == VARVE_OK)
        status = finish(&batch, err);
    else if (batch.options.prune)
        print_message("varve: nothing was pruned, because the input was not read to its end");
    if (status != VARVE_OK)
        undo_creation(&batch);
    return status != VARVE_OK && batch.origins.earlier > 0 ? fail_partway(&batch, err) : status;
}
