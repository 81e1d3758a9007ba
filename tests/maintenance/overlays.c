/* What updates, folds and rewrites may do to each other. */
#include <fcntl.h>

#include "daemon/commit/fields.h"
#include "daemon/maintenance/background.h"
#include "io/base/pause.h"
#include "libreader/view/columns.h"
#include "tests/support/table.h"

static struct fixture fixture;
static struct table table;
static uint64_t random_state;
static enum pause_point chosen_point;
static void (*interruption)(void);

static void create_two_segments(int round)
{
    random_state = seed_for(round);
    fixture_create_with(&fixture, unsynced_ops(), table_schema);
    table_commit_upserts(&table, &fixture, 0, 2000, &random_state);
    table_commit_upserts(&table, &fixture, 2000, TABLE_KEYS, &random_state);
}

static void check_across_restart(void)
{
    table_check_index(&table, &fixture, &random_state);
    fixture_restart(&fixture);
    MUST(try_maintain(&fixture));
    table_check_index(&table, &fixture, &random_state);
    fixture_clear(&fixture);
}

static void interrupt(enum pause_point point)
{
    if (point != chosen_point)
        return;
    pause_hook = NULL;
    interruption();
}

static void interrupt_at(enum pause_point point, void (*action)(void))
{
    chosen_point = point;
    interruption = action;
    pause_hook = interrupt;
}

static void commit_sets(uint32_t first, uint32_t end)
{
    MUST(try_commit(table_stage_sets(&table, &fixture, first, end, &random_state)));
}

static void commit_price(uint32_t key, uint32_t price)
{
    struct transaction *transaction = begin(&fixture);
    table_set(&table, transaction, key, PRICE, (struct cell){1, {price}});
    MUST(try_commit(transaction));
}

static const struct column_stack *stack_of(enum column_number column)
{
    const struct view *head = fixture.writer->head;
    return segment_state_stack(
        head->segments[0], schema_find(head->schema, bytes_of(table_columns[column].name))->number);
}

static void set_and_fold_everything(void)
{
    commit_sets(900, 2300);
    struct transaction *transaction = begin(&fixture);
    table_set(&table, transaction, 7, FLAG, (struct cell){1, {1}});
    table_set(&table, transaction, 8, FLAG, (struct cell){0});
    table_delete(&table, transaction, 9, "soft_delete");
    table_delete(&table, transaction, 2400, "delete");
    MUST(try_commit(transaction));
    MUST(try_maintain(&fixture));
    for (enum column_number column = 0; column < COLUMN_COUNT; column++)
        ck_assert(stack_of(column)->folded && stack_of(column)->overlay_count == 0);
    commit_sets(1990, 2010);
}

START_TEST(updates_and_folds_during_a_rewrite_are_carried_over)
{
    create_two_segments(_i);
    apply(&fixture, "{\"delete\":\"k0003\"}");
    table.rows[3].exists = false;
    commit_sets(890, 910);
    interrupt_at(_i & 1 ? PAUSE_REWRITE_STARTED : PAUSE_REWRITE_BUILT, set_and_fold_everything);
    MUST(try_merge(&fixture, _i & 2));
    ck_assert(!pause_hook);
    check_across_restart();
}
END_TEST

static void set_first_price_again(void)
{
    commit_price(5, 111);
}

/* The new overlay has the very bytes of one that the rewrite has already seen. */
START_TEST(a_value_that_comes_back_during_a_rewrite_is_carried_over)
{
    create_two_segments(_i);
    commit_price(5, 111);
    commit_price(5, 222);
    interrupt_at(PAUSE_REWRITE_BUILT, set_first_price_again);
    MUST(try_merge(&fixture, false));
    ck_assert_uint_eq(table.rows[5].cells[PRICE].values[0], 111);
    check_across_restart();
}
END_TEST

static void set_same_price(void)
{
    commit_price(5, table.rows[5].cells[PRICE].values[0]);
}

START_TEST(an_update_that_changes_no_value_still_voids_the_content_hash)
{
    create_two_segments(_i);
    struct table_row original = table.rows[5];
    if (_i == 0)
        set_same_price();
    else
        interrupt_at(PAUSE_REWRITE_BUILT, set_same_price);
    MUST(try_merge(&fixture, false));

    struct transaction *transaction = begin(&fixture);
    table_upsert(&table, transaction, 5, &original);
    table_upsert(&table, transaction, 6, &table.rows[6]);
    ck_assert_uint_eq(transaction->outcome.unchanged, 1);
    MUST(try_commit(transaction));
    check_across_restart();
}
END_TEST

static void overtake_fold(void)
{
    commit_sets(10, 30);
}

static void merge_beneath_fold(void)
{
    commit_sets(10, 30);
    MUST(try_merge(&fixture, true));
}

START_TEST(a_fold_goes_beneath_what_commits_meanwhile)
{
    create_two_segments(_i);
    for (uint32_t round = 0; round < 5; round++)
        commit_sets(round, _i & 1 ? 400 : 20);
    interrupt_at(PAUSE_FOLDS_BUILT, _i & 2 ? merge_beneath_fold : overtake_fold);
    MUST(try_maintain(&fixture));
    ck_assert(!pause_hook);
    if (!(_i & 2))
        ck_assert((stack_of(PRICE)->folded != NULL) == (_i & 1));
    check_across_restart();
}
END_TEST

static void add_a_field_and_set_it(void)
{
    AUTO(json_parser) *parser = json_parser_new(0);
    const struct json *json = NULL;
    uint64_t generation = 0;
    MUST(json_parse(parser, bytes_of("{\"fields\":{\"late\":{\"type\":\"keyword\"}}}"), &json,
                    &last_error));
    MUST(writer_add_fields(fixture.writer, json, &generation, &last_error));
    apply(&fixture, "{\"update\":{\"id\":\"k2100\",\"late\":\"yes\"}}");
    for (uint32_t key = 0; key < TABLE_KEYS; key++)
        table.rows[key].is_pristine = false;
}

START_TEST(a_field_that_is_added_during_a_rewrite_keeps_its_values)
{
    create_two_segments(_i);
    interrupt_at(PAUSE_REWRITE_STARTED, add_a_field_and_set_it);
    MUST(try_merge(&fixture, false));
    for (int pass = 0; pass < 2; pass++) {
        varve_snapshot *snapshot = take_snapshot(&fixture);
        ck_assert_uint_eq(count_matches(snapshot, "late:yes AND id:k2100"), 1);
        ck_assert_uint_eq(count_matches(snapshot, "late:*"), 1);
        varve_snapshot_release(snapshot);

        /* An older document must be indexed afresh, though its content hash is the same. */
        struct transaction *transaction = begin(&fixture);
        table_upsert(&table, transaction, (uint32_t)pass, &table.rows[pass]);
        MUST(try_commit(transaction));
        MUST(try_merge(&fixture, false));
    }
    check_across_restart();
}
END_TEST

START_TEST(overlays_stay_within_their_limits)
{
    create_two_segments(_i);
    for (uint32_t key = 0; key < 100; key++) {
        commit_price(key, key);
        if (_i == 1)
            MUST(try_maintain(&fixture));
        const struct column_stack *stack = stack_of(PRICE);
        ck_assert_uint_le(stack->overlay_count,
                          stack->field->max_overlays + (_i == 1 ? 0 : MAX_EXTRA_OVERLAYS));
    }
    MUST(try_merge(&fixture, false));
    commit_price(0, 1);
    MUST(try_merge(&fixture, false));
    ck_assert_uint_eq(fixture.writer->head->segments[0]->column_count, 0);
    check_across_restart();
}
END_TEST

static struct column_source source_of(enum column_number column)
{
    const struct view *head = fixture.writer->head;
    return segment_state_column(head->segments[0],
                                schema_find(head->schema, bytes_of(table_columns[column].name)));
}

START_TEST(a_damaged_value_is_never_stored_afresh)
{
    create_two_segments(_i);
    flip_byte_of(source_of(PRICE).base, 200);

    struct transaction *transaction = begin(&fixture);
    EXPECT(VARVE_CORRUPT,
           try_stage(transaction, "{\"update\":{\"id\":\"k0100\",\"price\":{\"$inc\":1}}}"));
    transaction_free(transaction);

    commit_sets(900, 2000);
    EXPECT(VARVE_CORRUPT, try_maintain(&fixture));
    ck_assert(!stack_of(PRICE)->folded);
    EXPECT(VARVE_CORRUPT, try_merge(&fixture, false));
    /* The segment is set aside, so that the lane goes on to other work. */
    fixture.writer->upkeep.lanes[LANE_LIGHT].retry_at_us = 0;
    MUST(try_maintain(&fixture));
    ck_assert(!background_is_due(fixture.writer, LANE_LIGHT));
    fixture_clear(&fixture);
}
END_TEST

/* With the column's first block made unreadable, only a search that scans it can fail. */
START_TEST(a_selective_keyword_filter_does_not_scan_the_column)
{
    create_two_segments(_i);
    commit_sets(0, 50);
    flip_byte_of(source_of(COLOUR).base, 0);
    uint64_t expected = 0;
    for (uint32_t key = 0; key < TABLE_KEYS; key++)
        expected +=
            table.rows[key].cells[COLOUR].count > 0 && table.rows[key].cells[COLOUR].values[0] == 7;

    varve_snapshot *snapshot = take_snapshot(&fixture);
    ck_assert_uint_eq(count_matches(snapshot, "colour:v0007"), expected);
    varve_request request = {.size = sizeof request, .query = "colour:>v0007", .count = true};
    varve_results *results = NULL;
    EXPECT(VARVE_CORRUPT, varve_snapshot_search(snapshot, &request, &results, &last_error));
    varve_snapshot_release(snapshot);
    fixture_clear(&fixture);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, updates_and_folds_during_a_rewrite_are_carried_over, 0, 4);
    tcase_add_test(tests, a_value_that_comes_back_during_a_rewrite_is_carried_over);
    tcase_add_loop_test(tests, an_update_that_changes_no_value_still_voids_the_content_hash, 0, 2);
    tcase_add_loop_test(tests, a_fold_goes_beneath_what_commits_meanwhile, 0, 4);
    tcase_add_test(tests, a_field_that_is_added_during_a_rewrite_keeps_its_values);
    tcase_add_loop_test(tests, overlays_stay_within_their_limits, 0, 2);
    tcase_add_test(tests, a_damaged_value_is_never_stored_afresh);
    tcase_add_test(tests, a_selective_keyword_filter_does_not_scan_the_column);
}

int main(void)
{
    return run_tests("overlays", add_tests);
}
