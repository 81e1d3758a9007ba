/* Damage to vectors, codes and models. A search answers or names the file, `verify` names it, and a
 * repair loses no document to a model or to codes, which can be made again. */
#include <fcntl.h>
#include <stdio.h>

#include "daemon/repair/repair.h"
#include "libreader/view/vectors.h"
#include "tests/support/cloud.h"

#define KEYS 600
#define DAMAGED_ROUNDS PLAIN_OR_SANITIZED(120, 50)

static const char usual_options[] = "\"type\":\"dense\",\"dim\":16,\"train_after\":200";

static struct fixture fixture;
static struct cloud cloud;
static uint64_t random_state;

static void start(const char *options, uint32_t keys)
{
    random_state = seed_for(0);
    cloud_create(&cloud, &fixture, unsynced_ops(), options, keys, &random_state);
}

static void finish(void)
{
    cloud_clear(&cloud);
    fixture_clear(&fixture);
}

static const struct field *vector_field(void)
{
    return schema_find(fixture.writer->head->schema, bytes_of("vector"));
}

static void expect_named(varve_status status, const char *file)
{
    REQUIRE(status == VARVE_CORRUPT && strstr(last_error.message, file), "status %d, \"%s\"",
            status, last_error.message);
}

static varve_status try_snapshot(varve_snapshot **snapshot)
{
    varve_reader_close(TAKE(fixture.reader));
    TRY(varve_reader_open(fixture.path, NULL, &fixture.reader, &last_error));
    return varve_reader_snapshot(fixture.reader, snapshot, &last_error);
}

static void repair_and_train_again(void)
{
    fixture_close_writer(&fixture);
    varve_reader_close(TAKE(fixture.reader));
    SCOPED(buffer) report = {0};
    MUST(index_repair(&fixture.root, INDEX_NAME, &fixture.settings, &(struct pass_progress){0},
                      &report, &last_error));
    cloud_check_index(&cloud, &fixture, &random_state);
    MUST(fixture_try_open(&fixture));
    MUST(try_maintain(&fixture));
    struct vector_status status = vector_status_of(&fixture);
    ck_assert(status.fingerprint != 0 && status.encoded == status.vectors);
    cloud_check_index(&cloud, &fixture, &random_state);
}

enum part {
    MODEL,
    CODES_IN_JOURNAL,
    CODES_IN_OWN_FILE,
    PART_COUNT,
};

enum harm {
    FLIP,
    CUT,
    REMOVE,
    HARM_COUNT,
};

static void do_harm(const struct artifact *artifact, enum harm harm)
{
    const char *path = artifact->mapping->path;
    if (harm == FLIP)
        flip_byte_of(&(struct section){.artifact = artifact, .bytes = artifact->payload},
                     artifact->payload.size / 2);
    else
        ck_assert_int_eq(harm == CUT ? truncate(path, (off_t)artifact->ref.size / 2) : unlink(path),
                         0);
}

/* One segment has codes from the training, and one has its own. */
static void check_repair(enum part part, enum harm harm)
{
    bool is_large = part == CODES_IN_OWN_FILE;
    uint32_t keys = is_large ? 1900 : KEYS;
    start(is_large ? "\"type\":\"dense\",\"dim\":256,\"encoding\":\"u8\",\"leaves\":4,"
                     "\"train_after\":200"
                   : usual_options,
          keys);
    cloud_commit_upserts(&cloud, &fixture, 0, keys, &random_state);
    MUST(try_train(&fixture));
    cloud_commit_upserts(&cloud, &fixture, 0, 50, &random_state);
    AUTO(view) *head = writer_head(fixture.writer);
    fixture_close_writer(&fixture);
    const struct artifact *artifact =
        part == MODEL ? &head->models->items->artifact : &head->segments[0]->new_codes->artifact;
    ck_assert_int_eq(artifact->ref.offset > 0, part == CODES_IN_JOURNAL);
    do_harm(artifact, harm);
    expect_named(varve_verify(fixture.path, NULL, &last_error), FILE_NAME(artifact->mapping->file));
    repair_and_train_again();
    finish();
}

START_TEST(a_damaged_model_costs_no_document)
{
    check_repair(MODEL, _i);
}
END_TEST

START_TEST(damaged_codes_cost_no_document)
{
    check_repair(CODES_IN_OWN_FILE, _i);
}
END_TEST

START_TEST(damaged_codes_in_a_journal_cost_no_document)
{
    check_repair(CODES_IN_JOURNAL, FLIP);
}
END_TEST

/* Commits a model that differs only in its fingerprint, or none, and leaves the codes as they are.
 */
static void commit_wrong_model(const struct view *head, bool has_model)
{
    struct writer *writer = fixture.writer;
    struct model model = *models_find(head->models, vector_field()->number);
    model.header.trained_on++;
    SCOPED(buffer) payload = {0};
    model_encode(&model, &payload);
    SCOPED(artifact_output) output = {0};
    artifact_output_start(&output, &writer->volume, ARTIFACT_MODEL);
    output.needs_file = true;
    SCOPED(draft) draft = {0};
    MUST(sink_write_buffer(&output.sink, &payload, &last_error));
    MUST(artifact_output_finish(&output, &draft, &last_error));
    SCOPED(edit) edit;
    edit_start(&edit, &writer->volume, head);
    buffer_reset(&edit.models);
    if (has_model)
        edit_set_model(&edit, model.field, &draft);
    LOCKED(&writer->publish_lock);
    /* Publishing would find that it cannot be opened, and take it back. */
    MUST(journal_commit(&writer->journal, &edit, &last_error));
}

/* The codes are those that the training made, or the segment's own. */
START_TEST(codes_of_another_model_fail_to_open_by_name)
{
    start(usual_options, KEYS);
    cloud_commit_upserts(&cloud, &fixture, 0, KEYS, &random_state);
    MUST(try_train(&fixture));
    if (_i % 2 == 1) {
        cloud_commit_upserts(&cloud, &fixture, 0, 50, &random_state);
        MUST(try_merge(&fixture, false));
    }
    char fingerprint[32];
    snprintf(fingerprint, sizeof fingerprint, "fingerprint %016" PRIx64,
             vector_status_of(&fixture).fingerprint);
    AUTO(view) *head = writer_head(fixture.writer);
    const struct segment_state *state = head->segments[0];
    const struct section *codes = segment_state_codes(state, vector_field());
    ck_assert_int_eq(codes->artifact == &state->segment->artifact, _i % 2);
    commit_wrong_model(head, _i < 2);
    fixture_close_writer(&fixture);
    /* The ring would lead a reader to the generation before. */
    ck_assert_int_eq(unlinkat(fixture.root.directory.fd, INDEX_NAME "/" RING_FILE, 0), 0);

    varve_snapshot *snapshot = NULL;
    expect_named(try_snapshot(&snapshot), FILE_NAME(codes->artifact->mapping->file));
    REQUIRE(strstr(last_error.message, fingerprint) && strstr(last_error.message, "\"vector\""),
            "%s", last_error.message);
    expect_named(fixture_try_open(&fixture), fingerprint);
    repair_and_train_again();
    finish();
}
END_TEST

static void overwrite(int fd, const struct section *section, size_t offset, struct bytes bytes)
{
    off_t place = section->bytes.data + offset - section->artifact->mapping->bytes.data;
    REQUIRE(pwrite(fd, bytes.data, bytes.size, place) == (ssize_t)bytes.size, "cannot write");
}

static varve_status try_searches(void)
{
    varve_snapshot *snapshot = NULL;
    TRY(try_snapshot(&snapshot));
    float values[CLOUD_MOST_DIM];
    uint8_t bits[CLOUD_MOST_DIM / 8];
    cloud_draw(&cloud, 0, &random_state, values);
    varve_near near = {.size = sizeof near, .field = "vector"};
    if (vector_is_binary(&cloud.type)) {
        cloud_pack_bits(&cloud, values, bits);
        near.bits = bits;
        near.byte_count = cloud.type.dim / 8;
    } else {
        near.values = values;
        near.value_count = cloud.type.dim;
    }
    varve_status status = VARVE_OK;
    for (uint32_t way = 0; way < 4 && status == VARVE_OK; way++) {
        near.probes = way == 0 ? 0 : MAX_MODEL_LEAVES;
        near.exact = way == 3;
        varve_request request = {.size = sizeof request,
                                 .limit = 20,
                                 .fields = (const char *[]){"vector", NULL},
                                 .filter = way == 2 ? "shade:<70" : NULL,
                                 .near = (const varve_near *[]){&near, NULL}};
        varve_results *results = NULL;
        status = varve_snapshot_search(snapshot, &request, &results, &last_error);
        varve_results_free(results);
    }
    varve_snapshot_release(snapshot);
    return status;
}

/* Tables and footers lie at the end of a section, so that gets more than its share. */
static bool damage_is_noticed(int fd, const struct section *section)
{
    size_t size = section->bytes.size;
    size_t reach = (size_t[]){size, 4 * (size_t)section->rows, 200}[random_below(&random_state, 3)];
    size_t offset = size - 1 - random_below(&random_state, (uint32_t)LESSER(reach, size));
    uint8_t sound[64];
    uint8_t damaged[sizeof sound];
    size_t count = random_below(&random_state, 2) ? 1 : LESSER(sizeof sound, size - offset);
    memcpy(sound, section->bytes.data + offset, count);
    int filling = (int[]){0, 0x7F, 0xFF, sound[0] ^ 1}[random_below(&random_state, 4)];
    overwrite(fd, section, offset, bytes_at(memset(damaged, filling, count), count));
    varve_status status = try_searches();
    if (status != VARVE_OK)
        expect_named(status, FILE_NAME(section->artifact->mapping->file));
    overwrite(fd, section, offset, bytes_at(sound, count));
    return status != VARVE_OK;
}

/* A reader does not check the pages of a large segment. A dead row that does not compress makes it
 * one. */
static void commit_with_ballast(void)
{
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = 0; key < KEYS; key++)
        cloud_upsert(&cloud, transaction, key, &random_state);
    SCOPED(buffer) ballast = {0};
    buffer_text(&ballast, "{\"add\":{\"id\":\"ballast\",\"bytes\":\"");
    while (ballast.size < 3 * OUTPUT_CHUNK_BYTES)
        buffer_printf(&ballast, "%" PRIx64, random_next(&random_state));
    buffer_append(&ballast, "\"}}", sizeof "\"}}");
    MUST(try_stage(transaction, (const char *)ballast.data));
    MUST(try_commit(transaction));
    apply(&fixture, "{\"delete\":\"ballast\"}");
}

static const char *const searched_options[] = {
    "\"type\":\"dense\",\"dim\":16,\"method\":\"ivf_tq\"",
    "\"type\":\"dense\",\"dim\":9,\"method\":\"scann\",\"encoding\":\"f16\",\"multi\":true",
    "\"type\":\"dense\",\"dim\":20,\"method\":\"tq\",\"encoding\":\"u8\",\"metric\":\"l2\"",
    "\"type\":\"binary\",\"dim\":72,\"method\":\"scann\",\"multi\":true",
};

START_TEST(a_search_of_damaged_sections_answers_or_names_the_file)
{
    start(searched_options[_i], KEYS);
    cloud.is_sparse = true;
    cloud_commit_upserts(&cloud, &fixture, 0, KEYS, &random_state);
    if (vector_needs_training(&cloud.type))
        MUST(try_train(&fixture));
    commit_with_ballast();
    AUTO(view) *head = writer_head(fixture.writer);
    const struct segment_state *state = head->segments[head->segment_count - 1];
    const struct section *sections[] = {segment_state_vectors(state, vector_field()),
                                        segment_state_codes(state, vector_field())};
    AUTO_CLOSE int fd = open(state->segment->artifact.mapping->path, O_WRONLY | O_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        size_t noticed = 0;
        for (int round = 0; round < DAMAGED_ROUNDS; round++)
            noticed += damage_is_noticed(fd, sections[i]);
        ck_assert(noticed > 0 && noticed < DAMAGED_ROUNDS);
    }
    cloud_check_index(&cloud, &fixture, &random_state);
    finish();
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_damaged_model_costs_no_document, 0, HARM_COUNT);
    tcase_add_loop_test(tests, damaged_codes_cost_no_document, 0, HARM_COUNT);
    tcase_add_test(tests, damaged_codes_in_a_journal_cost_no_document);
    tcase_add_loop_test(tests, codes_of_another_model_fail_to_open_by_name, 0, 4);
    tcase_add_loop_test(tests, a_search_of_damaged_sections_answers_or_names_the_file, 0,
                        COUNT_OF(searched_options));
}

int main(void)
{
    return run_tests("vector damage", add_tests);
}
