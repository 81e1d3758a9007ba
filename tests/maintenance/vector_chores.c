/* One field's training holds up neither another field's, nor requests, nor large merges. */
#include <sched.h>

#include "compaction/ids.h"
#include "daemon/maintenance/background.h"
#include "daemon/maintenance/report.h"
#include "io/base/base64.h"
#include "io/base/pause.h"
#include "libreader/view/vectors.h"
#include "tests/support/fixture.h"

#define ROWS 200
#define DIM 8
/* A segment with so many vectors of ballast is too large for the light lane. */
#define BALLAST_VECTORS 1024
#define BALLAST_BYTES 2048
/* The fewest that are merged, and the fewest of any size at which the light lane stands in. */
#define LARGE_SEGMENTS 8
#define CROWD (MAX_SEGMENTS_BEFORE_WAIT / 2)

static const char schema[] =
    "{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
    "\"first\":{\"type\":\"dense\",\"dim\":8,\"train_after\":100,\"leaves\":100},"
    "\"second\":{\"type\":\"dense\",\"dim\":8,\"train_after\":100},"
    "\"ballast\":{\"type\":\"binary\",\"dim\":16384,\"multi\":true}}}";

static struct fixture fixture;
static uint64_t random_state;

static void write_vector(const char *field, struct buffer *out)
{
    buffer_printf(out, ",\"%s\":", field);
    for (int i = 0; i < DIM; i++)
        buffer_printf(out, "%c%u", i == 0 ? '[' : ',', 1 + random_below(&random_state, 99));
    buffer_u8(out, ']');
}

/* Every row has the second field. */
static void start(uint32_t rows_with_first)
{
    random_state = seed_for(0);
    fixture_create_with(&fixture, unsynced_ops(), schema);
    struct transaction *transaction = begin(&fixture);
    for (uint32_t key = 0; key < ROWS; key++) {
        SCOPED(buffer) operation = {0};
        buffer_printf(&operation, "{\"upsert\":{\"id\":\"k%u\"", key);
        if (key < rows_with_first)
            write_vector("first", &operation);
        write_vector("second", &operation);
        buffer_append(&operation, "}}", sizeof "}}");
        MUST(try_stage(transaction, (const char *)operation.data));
    }
    MUST(try_commit(transaction));
}

static const struct field *field_named(const char *name)
{
    return schema_find(fixture.writer->head->schema, bytes_of(name));
}

static bool has_model(const char *name)
{
    return models_find(fixture.writer->head->models, field_named(name)->number) != NULL;
}

static varve_status try_step(enum lane lane)
{
    bool has_run = false;
    varve_status status = background_step(fixture.writer, lane, &has_run, &last_error);
    ck_assert_msg(has_run, "the lane had nothing to do");
    return status;
}

static void expect_in_report(const char *words)
{
    SCOPED(buffer) report = {0};
    view_unref(report_on_open_index(fixture.writer, &report));
    buffer_u8(&report, '\0');
    REQUIRE(strstr((const char *)report.data, words), "%s lacks %s", report.data, words);
}

static void expect_turn_of_second_field(void)
{
    ck_assert(!has_model("second"));
    MUST(try_step(LANE_HEAVY));
    ck_assert(!has_model("first") && has_model("second"));
    ck_assert(!background_is_due(fixture.writer, LANE_HEAVY));
}

/* The estimate takes deletes to fall evenly, but these all hit rows that have the field. */
START_TEST(a_field_that_only_seems_due_starves_no_other)
{
    start(110);
    for (uint32_t key = 0; key < 11; key++)
        apply(&fixture, "{\"delete\":\"k%u\"}", key);
    ck_assert_uint_ge(view_count_vectors(fixture.writer->head, field_named("first")).likely_live,
                      100);
    MUST(try_step(LANE_HEAVY));
    expect_turn_of_second_field();
    expect_in_report("\"failing\":[]");
    fixture_clear(&fixture);
}
END_TEST

START_TEST(a_field_that_fails_is_reported_and_starves_no_other)
{
    start(ROWS);
    uint64_t budget_bytes = fixture.writer->settings.budget_bytes;
    fixture.writer->settings.budget_bytes = 4 * KIB;
    EXPECT(VARVE_LIMIT, try_step(LANE_HEAVY));
    fixture.writer->settings.budget_bytes = budget_bytes;
    /* The lane's own wait is much shorter than the field's. */
    fixture.writer->upkeep.lanes[LANE_HEAVY].retry_at_us = 0;
    expect_turn_of_second_field();
    expect_in_report("\"failing\":[{\"kind\":\"training\"");
    expect_in_report("training 100 leaves needs a memory budget");
    fixture_clear(&fixture);
}
END_TEST

static void (*intervention)(void);

static void intervene(enum pause_point point)
{
    if (point != PAUSE_MODEL_TRAINED)
        return;
    pause_hook = NULL;
    intervention();
}

static void intervene_in_training(void (*what)(void))
{
    intervention = what;
    pause_hook = intervene;
}

static pthread_t administrator;

static void *merge_all(void *unused)
{
    MUST(try_merge(&fixture, false));
    return unused;
}

static void request_merge(void)
{
    ck_assert(pthread_create(&administrator, NULL, merge_all, NULL) == 0);
    for (bool is_waiting = false; !is_waiting; sched_yield()) {
        LOCKED(&fixture.writer->state_lock);
        is_waiting = fixture.writer->upkeep.request_runs;
    }
}

static void train_and_request_merge(const char *new_key)
{
    apply(&fixture, "{\"upsert\":{\"id\":\"%s\"}}", new_key);
    intervene_in_training(request_merge);
    MUST(try_step(LANE_HEAVY));
    ck_assert(!pause_hook && pthread_join(administrator, NULL) == 0);
    ck_assert_uint_eq(fixture.writer->head->segment_count, 1);
    expect_in_report("\"failing\":[]");
}

START_TEST(a_background_training_gives_way_to_a_request_once)
{
    start(0);
    train_and_request_merge("one");
    ck_assert(!has_model("second"));
    train_and_request_merge("two");
    ck_assert(has_model("second"));
    fixture_clear(&fixture);
}
END_TEST

static void commit_large_segments(void)
{
    static const uint8_t zeros[BALLAST_BYTES];
    SCOPED(buffer) vector = {0};
    base64_write(bytes_at(zeros, sizeof zeros), &vector);
    for (int key = 0; key < LARGE_SEGMENTS; key++) {
        SCOPED(buffer) operation = {0};
        buffer_printf(&operation, "{\"upsert\":{\"id\":\"large%d\",\"ballast\":", key);
        for (int i = 0; i < BALLAST_VECTORS; i++) {
            buffer_text(&operation, i == 0 ? "[\"" : "\",\"");
            buffer_append(&operation, vector.data, vector.size);
        }
        buffer_append(&operation, "\"]}}", sizeof "\"]}}");
        struct transaction *transaction = begin(&fixture);
        MUST(try_stage(transaction, (const char *)operation.data));
        MUST(try_commit(transaction));
    }
}

/* Small segments make up the number cheaply. As if claimed by a job, they cannot be merged. */
static void crowd_up_to(uint32_t segments)
{
    struct buffer *claimed = &fixture.writer->upkeep.claimed;
    for (uint32_t count = fixture.writer->head->segment_count; count < segments; count++) {
        apply(&fixture, "{\"upsert\":{\"id\":\"small%u\"}}", count);
        ck_assert(ids_reserve(claimed, 1));
        ids_add(claimed, fixture.writer->head->segments[count]->entry.id);
    }
}

static uint32_t segments_after_light_work(void)
{
    while (background_is_due(fixture.writer, LANE_LIGHT))
        MUST(try_step(LANE_LIGHT));
    return fixture.writer->head->segment_count;
}

static void pile_up_segments(void)
{
    commit_large_segments();
    crowd_up_to(CROWD - 1);
    ck_assert_uint_eq(segments_after_light_work(), CROWD - 1);
    crowd_up_to(CROWD);
    ck_assert_uint_eq(segments_after_light_work(), CROWD - LARGE_SEGMENTS + 1);
    buffer_reset(&fixture.writer->upkeep.claimed);
}

/* The training is the lane's own, or a requested one. */
START_TEST(the_light_lane_merges_large_segments_during_a_training)
{
    start(0);
    intervene_in_training(pile_up_segments);
    MUST(_i == 0 ? try_step(LANE_HEAVY)
                 : run_training_request(fixture.writer, bytes_of("second"),
                                        &(struct rewrite_request){0}, &last_error));
    ck_assert(!pause_hook && has_model("second"));
    fixture_clear(&fixture);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_field_that_only_seems_due_starves_no_other);
    tcase_add_test(tests, a_field_that_fails_is_reported_and_starves_no_other);
    tcase_add_test(tests, a_background_training_gives_way_to_a_request_once);
    tcase_add_loop_test(tests, the_light_lane_merges_large_segments_during_a_training, 0,
                        PLAIN_OR_SANITIZED(2, 1));
}

int main(void)
{
    return run_tests("vector_chores", add_tests);
}
