#include "tests/faults/works.h"

#include <stdio.h>

#include "daemon/commit/fields.h"
#include "daemon/commit/lifecycle.h"
#include "daemon/commit/recovery.h"
#include "daemon/maintenance/background.h"
#include "daemon/maintenance/purge.h"
#include "daemon/maintenance/requested.h"
#include "daemon/maintenance/retire.h"
#include "daemon/repair/repair.h"
#include "daemon/staging/group.h"
#include "io/schema/parse.h"
#include "libreader/handle/state.h"
#include "libreader/request/from_json.h"

void draw_operations(struct trial *trial, uint32_t count)
{
    trial->next = trial->ledger;
    trial->next.checkpoints[0] = ++trial->stamp;
    buffer_reset(&trial->operations);
    for (uint32_t i = 0; i < count; i++) {
        buffer_u8(&trial->operations, i == 0 ? '[' : ',');
        /* As if long ago, so that what is drawn never depends on the time. */
        ledger_draw(&trial->next, ++trial->stamp, 1, &trial->random, &trial->operations);
    }
    buffer_u8(&trial->operations, ']');
}

static varve_status parse(struct bytes text, struct json_parser **parser, const struct json **json,
                          varve_error *err)
{
    *parser = json_parser_new(2);
    if (*parser)
        return json_parse(*parser, text, json, err);
    error_set(err, VARVE_NO_MEMORY, "out of memory");
    return VARVE_NO_MEMORY;
}

static struct transaction_options options_of(const struct trial *trial)
{
    return (struct transaction_options){
        .checkpoint = {bytes_of(ledger_checkpoint_names[0]), trial->next.checkpoints[0]}};
}

varve_status commit_operations(struct trial *trial, varve_error *err)
{
    AUTO(json_parser) *parser = NULL;
    struct group_member member = {.options = options_of(trial)};
    TRY(parse(buffer_contents(&trial->operations), &parser, &member.operations, err));
    group_commit(trial->fixture.writer, (struct group_member *[]){&member}, 1);
    outcome_clear(&member.outcome);
    return error_copy(err, &member.error);
}

static varve_status prepare_and_commit(struct trial *trial, varve_error *err)
{
    AUTO(json_parser) *parser = NULL;
    const struct json *operations = NULL;
    TRY(parse(buffer_contents(&trial->operations), &parser, &operations, err));
    AUTO(transaction) *transaction = NULL;
    struct transaction_options options = options_of(trial);
    TRY(transaction_begin(trial->fixture.writer, &transaction, err));
    TRY(transaction_set_options(transaction, &options, err));
    TRY(transaction_stage_all(transaction, operations, err));
    TRY(transaction_prepare(transaction, err));
    /* The segments that it has changed go, so its changes must be found new places. */
    varve_status merged = run_rewrite_request(
        trial->fixture.writer, &(struct rewrite_request){.merges = true, .drops_dead_rows = true},
        err);
    TRY(merged == VARVE_UNKNOWN_OUTCOME ? VARVE_IO : merged);
    uint64_t generation = 0;
    return transaction_commit(transaction, &generation, err);
}

static void commit_some(struct trial *trial, uint32_t count)
{
    draw_operations(trial, count);
    MUST(commit_operations(trial, &last_error));
    trial->ledger = trial->next;
    buffer_reset(&trial->operations);
}

static varve_status train(struct trial *trial, varve_error *err)
{
    for (size_t i = 0; i < COUNT_OF(ledger_trained_fields); i++)
        TRY(run_training_request(trial->fixture.writer, bytes_of(ledger_trained_fields[i]),
                                 &(struct rewrite_request){0}, err));
    return VARVE_OK;
}

static varve_status reorder(struct trial *trial, varve_error *err)
{
    return run_reordering_request(trial->fixture.writer, (struct bytes){0}, NEVER,
                                  &(struct rewrite_request){0}, err);
}

void build_model_index(struct trial *trial)
{
    commit_some(trial, 120);
    MUST(reorder(trial, &last_error));
    commit_some(trial, 10);
    MUST(train(trial, &last_error));
    commit_some(trial, 10);
    commit_some(trial, 3);
    MUST(writer_retire(trial->fixture.writer, &last_error));
}

static void draw_few(struct trial *trial)
{
    draw_operations(trial, 8);
}

static void draw_many(struct trial *trial)
{
    trial->fixture.writer->settings.batch_bytes = 2 * KIB;
    draw_operations(trial, 70);
}

static void draw_for_new_journal(struct trial *trial)
{
    draw_operations(trial, 1);
    close_descriptor(&trial->fixture.writer->journal.fd);
}

static void close_writer(struct trial *trial)
{
    fixture_close_writer(&trial->fixture);
}

static void kill_writer(struct trial *trial)
{
    commit_some(trial, 2);
    writer_free(TAKE(trial->fixture.writer));
}

static varve_status open_writer(struct trial *trial, varve_error *err)
{
    struct fixture *fixture = &trial->fixture;
    return writer_open(fixture->root.directory.fd, INDEX_NAME, fixture->path, &fixture->settings,
                       &fixture->writer, err);
}

static varve_status shut_down(struct trial *trial, varve_error *err)
{
    (void)err;
    close_writer(trial);
    return VARVE_OK;
}

static void make_work_due(struct trial *trial)
{
    trial->fixture.writer->settings.compaction_threshold = 0.1;
    for (int i = 0; i < 8; i++)
        commit_some(trial, 4);
}

static varve_status maintain(struct trial *trial, varve_error *err)
{
    for (bool light = true, heavy = true; light || heavy;) {
        TRY(background_step(trial->fixture.writer, LANE_LIGHT, &light, err));
        TRY(background_step(trial->fixture.writer, LANE_HEAVY, &heavy, err));
    }
    return VARVE_OK;
}

static void pin(struct trial *trial)
{
    /* Its slot is not the first, so a scan that stopped short would miss it. */
    varve_reader *others[40];
    for (size_t i = 0; i < COUNT_OF(others); i++)
        MUST(varve_reader_open(trial->fixture.path, NULL, &others[i], &last_error));
    trial->pinned = take_snapshot(&trial->fixture);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        varve_reader_close(others[i]);
}

static varve_status merge(struct trial *trial, varve_error *err)
{
    return run_rewrite_request(trial->fixture.writer, &(struct rewrite_request){.merges = true},
                               err);
}

static varve_status purge(struct trial *trial, varve_error *err)
{
    return run_purge(trial->fixture.writer, &(struct purge_request){.timeout_us = 0}, err);
}

static varve_status add_field(struct trial *trial, varve_error *err)
{
    AUTO(json_parser) *parser = NULL;
    const struct json *addition = NULL;
    TRY(parse(bytes_of("{\"fields\":{\"note\":{\"type\":\"text\",\"stemmer\":\"english\"}}}"),
              &parser, &addition, err));
    uint64_t generation = 0;
    return writer_add_fields(trial->fixture.writer, addition, &generation, err);
}

static varve_status create_and_drop(struct trial *trial, varve_error *err)
{
    AUTO(json_parser) *parser = NULL;
    const struct json *json = NULL;
    AUTO(schema) *schema = NULL;
    TRY(parse(bytes_of(ledger_schema), &parser, &json, err));
    TRY(schema_parse(json, &schema, err));
    char name[32];
    snprintf(name, sizeof name, "other%u", ++trial->stamp);
    TRY(index_create(&trial->fixture.root, name, schema, err));
    return index_drop(&trial->fixture.root, name, err);
}

/* The index is sound, so no failure may make a repair think otherwise, and drop anything. */
static varve_status repair(struct trial *trial, varve_error *err)
{
    SCOPED(buffer) report = {0};
    return index_repair(&trial->fixture.root, INDEX_NAME, &trial->fixture.settings,
                        &(struct pass_progress){0}, &report, err);
}

static varve_status verify(struct trial *trial, varve_error *err)
{
    return varve_verify(trial->fixture.path, NULL, err);
}

DEFINE_AUTO(varve_reader, varve_reader_close)
DEFINE_AUTO(varve_iterator, varve_iterator_free)

typedef varve_status snapshot_use(struct trial *trial, varve_snapshot *snapshot, varve_error *err);

static varve_status with_snapshot(struct trial *trial, snapshot_use *use, varve_error *err)
{
    AUTO(varve_reader) *reader = NULL;
    AUTO(varve_snapshot) *snapshot = NULL;
    /* It has room already, so noting the answer allocates nothing. */
    buffer_reset(&trial->answer);
    TRY(varve_reader_open(trial->fixture.path, NULL, &reader, err));
    TRY(varve_reader_snapshot(reader, &snapshot, err));
    return use(trial, snapshot, err);
}

static varve_status search_once(struct trial *trial, varve_snapshot *snapshot, const char *text,
                                varve_error *err)
{
    AUTO(json_parser) *parser = NULL;
    const struct json *json = NULL;
    TRY(parse(bytes_of(text), &parser, &json, err));
    SCOPED(request_memory) memory = {0};
    varve_request request = {.size = sizeof request, .limit = DEFAULT_HIT_LIMIT};
    TRY(request_apply_json(json, &memory, &request, err));
    varve_results *results = NULL;
    TRY(varve_snapshot_search(snapshot, &request, &results, err));
    AUTO_FREE char *reply = NULL;
    varve_status status = varve_results_json(results, &reply, err);
    varve_results_free(results);
    /* What comes before is the time that it took. */
    if (status == VARVE_OK)
        buffer_text(&trial->answer, strchr(strstr(reply, "took_us"), ','));
    return status;
}

static varve_status search_every_way(struct trial *trial, varve_snapshot *snapshot,
                                     varve_error *err)
{
    static const char *const requests[] = {
        "{\"text\":\"w1 \\\"w2 w3\\\" -w4\",\"highlight\":true,\"count\":true}",
        "{\"text\":\"alll "
        "w1\",\"typos\":true,\"prefix\":true,\"facets\":[\"tags\",\"title\"],\"stats\":[\"price\"]"
        "}",
        "{\"query\":\"parts:w1* OR "
        "title:t5~1\",\"sort\":[\"blob:desc\",\"id\"],\"filter\":{\"and\":[{\"field\":\"tags\","
        "\"in\":[\"b0\",\"b1\"]},{\"field\":\"flag\",\"eq\":true}]}}",
        "{\"text\":\"nothing:here\"}",
        "{\"text\":\"w5\",\"count\":true,\"fields\":[\"impacts\",\"ivf\"],\"near\":[{\"field\":"
        "\"terms\",\"vector\":{\"2\":1,\"3\":2}},{\"field\":\"impacts\",\"vector\":{\"2\":1}},"
        "{\"field\":\"scann\",\"vector\":[1,2,3,4,5,6,7,8],\"probes\":2},{\"field\":\"tq\","
        "\"vector\":[1,2,3,4,5,6,7,8],\"rerank\":10},{\"field\":\"bits\",\"vector\":\"AAAAAA==\","
        "\"probes\":2}],\"candidates\":10}",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        TRY(search_once(trial, snapshot, requests[i], err));
    return VARVE_OK;
}

static varve_status search(struct trial *trial, varve_error *err)
{
    return with_snapshot(trial, search_every_way, err);
}

static varve_status read_all(struct trial *trial, varve_snapshot *snapshot, varve_error *err)
{
    AUTO_FREE char *status = NULL;
    AUTO_FREE char *schema = NULL;
    TRY(varve_snapshot_status(snapshot, &status, err));
    TRY(varve_snapshot_schema(snapshot, &schema, err));
    buffer_text(&trial->answer, schema);
    AUTO(varve_iterator) *iterator = NULL;
    TRY(varve_snapshot_iterate(snapshot, &iterator, err));
    for (;;) {
        const varve_hit *hit = NULL;
        TRY(varve_iterator_next(iterator, &hit, err));
        if (!hit)
            return VARVE_OK;
        buffer_text(&trial->answer, hit->document);
    }
}

static varve_status export(struct trial *trial, varve_error *err)
{
    return with_snapshot(trial, read_all, err);
}

static varve_status copy_and_verify(struct trial *trial, varve_snapshot *snapshot, varve_error *err)
{
    char destination[PATH_MAX + 16];
    snprintf(destination, sizeof destination, "%s%u", trial->fixture.path, ++trial->stamp);
    TRY(varve_snapshot_backup(snapshot, destination, NULL, err));
    return varve_verify(destination, NULL, err);
}

static varve_status back_up(struct trial *trial, varve_error *err)
{
    return with_snapshot(trial, copy_and_verify, err);
}

const struct work works[] = {
    {"commit", draw_few, commit_operations},
    {"commit to a new journal", draw_for_new_journal, commit_operations},
    {"commit with spills", draw_many, commit_operations},
    {"prepare, merge and commit", draw_few, prepare_and_commit},
    {"open", close_writer, open_writer},
    {"recover", kill_writer, open_writer},
    {"close", make_work_due, shut_down},
    {"maintain", make_work_due, maintain},
    {"merge under a pin", pin, merge},
    {"purge", NULL, purge},
    {"train", NULL, train},
    {"reorder", NULL, reorder},
    {"add a field", NULL, add_field},
    {"create and drop", NULL, create_and_drop},
    {"repair", close_writer, repair},
    {"verify", NULL, verify},
    {"search", NULL, search},
    {"export", NULL, export},
    {"back up", NULL, back_up},
};
const size_t work_count = COUNT_OF(works);
