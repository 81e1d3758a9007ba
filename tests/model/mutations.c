/* What one transaction's operations do to each other, wherever a key's latest version lies. */
#include <stdio.h>

#include "tests/support/fixture.h"

static const char schema[] =
    "{\"key\":\"id\",\"content_hash\":\"rev\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
    "\"rev\":{\"type\":\"keyword\"},\"body\":{\"type\":\"text\"},\"version\":{\"type\":\"i64\"},"
    "\"stock\":{\"type\":\"i64\"},\"tags\":{\"type\":\"keyword\",\"multi\":true}}}";

/* Where the first version of the key "a" lies when the operations under test meet it. */
enum place {
    QUEUED,
    BUILDING,
    SPILLED,
    COMMITTED,
    PLACE_COUNT
};

static struct fixture fixture;

static void put(struct transaction *transaction, const char *verb, const char *key,
                uint32_t version)
{
    char operation[128];
    snprintf(operation, sizeof operation,
             "{\"%s\":{\"id\":\"%s\",\"rev\":\"r%u\",\"version\":%u,\"body\":\"%s%u\"}}", verb, key,
             version, version, key, version);
    MUST(try_stage(transaction, operation));
}

static bool has_reached(const struct transaction *transaction, enum place place)
{
    const struct spill *oldest = transaction->spills;
    while (oldest->older)
        oldest = oldest->older;
    return place == QUEUED || (place == BUILDING ? oldest->is_closed : !oldest->batch);
}

static struct transaction *begin_with_first_version(enum place place, bool skips_bad)
{
    fixture_create_with(&fixture, unsynced_ops(), schema);
    fixture.writer->settings.batch_bytes = KIB;
    struct transaction_options options = {.skips_bad = skips_bad};
    struct transaction *transaction = begin_with(&fixture, options);
    put(transaction, "add", "a", 1);
    if (place == COMMITTED) {
        MUST(try_commit(transaction));
        return begin_with(&fixture, options);
    }
    for (uint32_t filler = 0; !has_reached(transaction, place); filler++) {
        char key[16];
        snprintf(key, sizeof key, "f%u", filler);
        put(transaction, "add", key, 1);
    }
    return transaction;
}

static uint64_t count_now(const char *query)
{
    varve_snapshot *snapshot = take_snapshot(&fixture);
    uint64_t count = count_matches(snapshot, query);
    varve_snapshot_release(snapshot);
    return count;
}

/* 0 for none. No other version may be found, by key or by text. */
static void end_with_version(uint32_t version)
{
    fixture_restart(&fixture);
    varve_snapshot *snapshot = take_snapshot(&fixture);
    ck_assert_uint_eq(version_in(snapshot, "a"), version);
    ck_assert_uint_eq(count_matches(snapshot, "a1 a2 a3"), version > 0);
    varve_snapshot_release(snapshot);
    MUST(varve_verify(fixture.path, NULL, &last_error));
    fixture_clear(&fixture);
}

START_TEST(the_last_of_several_upserts_wins)
{
    struct transaction *transaction = begin_with_first_version(_i, false);
    put(transaction, "upsert", "a", 2);
    put(transaction, "upsert", "a", 3);
    MUST(try_commit(transaction));
    end_with_version(3);
}
END_TEST

START_TEST(a_delete_finds_the_latest_version_and_may_be_repeated)
{
    struct transaction *transaction = begin_with_first_version(_i, false);
    MUST(try_stage(transaction, "{\"delete\":\"a\"}"));
    MUST(try_stage(transaction, "{\"delete\":\"a\"}"));
    MUST(try_commit(transaction));
    end_with_version(0);
}
END_TEST

START_TEST(a_rejected_replacement_leaves_the_previous_version)
{
    struct transaction *transaction = begin_with_first_version(_i, true);
    uint64_t position = transaction->outcome.accepted;
    MUST(try_stage(transaction, "{\"upsert\":{\"id\":\"a\",\"body\":\"a2\",\"version\":\"two\"}}"));
    put(transaction, "add", "a", 3);
    const struct rejected_operation *rejected = (void *)transaction->outcome.rejections.data;
    ck_assert_uint_eq(outcome_listed(&transaction->outcome), 2);
    ck_assert(rejected[0].index == position && rejected[0].code == REJECT_WRONG_TYPE);
    ck_assert(rejected[1].index == position + 1 && rejected[1].code == REJECT_DUPLICATE_KEY);
    MUST(try_commit(transaction));
    end_with_version(1);
}
END_TEST

START_TEST(an_equal_hash_stages_nothing)
{
    struct transaction *transaction = begin_with_first_version(_i, false);
    MUST(try_stage(transaction, "{\"upsert\":{\"id\":\"a\",\"rev\":\"r1\",\"version\":2}}"));
    ck_assert_uint_eq(transaction->outcome.unchanged, 1);
    uint64_t generation = fixture.writer->head->generation;
    MUST(try_commit(transaction));
    ck_assert_uint_eq(fixture.writer->head->generation, generation + (_i != COMMITTED));
    end_with_version(1);
}
END_TEST

START_TEST(a_pending_delete_disables_the_comparison_until_the_next_upsert)
{
    struct transaction *transaction = begin_with_first_version(_i, false);
    MUST(try_stage(transaction, "{\"delete\":\"a\"}"));
    MUST(try_stage(transaction,
                   "{\"upsert\":{\"id\":\"a\",\"rev\":\"r1\",\"version\":2,\"body\":\"a2\"}}"));
    ck_assert_uint_eq(transaction->outcome.unchanged, 0);
    put(transaction, "upsert", "a", 1);
    ck_assert_uint_eq(transaction->outcome.unchanged, 1);
    MUST(try_commit(transaction));
    end_with_version(2);
}
END_TEST

START_TEST(abort_discards_the_whole_sequence)
{
    struct transaction *transaction = begin_with_first_version(_i, false);
    MUST(try_stage(transaction, "{\"delete\":\"a\"}"));
    put(transaction, "add", "a", 2);
    transaction_free(transaction);
    ck_assert_uint_eq(files_on_disk(&fixture), files_of_head(&fixture));
    end_with_version(_i == COMMITTED);
}
END_TEST

/* The keys a, b and c have a stock and tags; d is soft-deleted. */
static void create_catalogue(void)
{
    fixture_create_with(&fixture, unsynced_ops(), schema);
    for (const char *key = "abcd"; *key; key++)
        apply(&fixture,
              "{\"add\":{\"id\":\"%c\",\"rev\":\"r1\",\"stock\":7,\"tags\":[\"x\",\"y\"]}}", *key);
    apply(&fixture, "{\"soft_delete\":\"d\"}");
}

START_TEST(pruning_deletes_what_no_operation_names)
{
    create_catalogue();
    struct transaction *transaction =
        begin_with(&fixture, (struct transaction_options){.prunes = true});
    put(transaction, "upsert", "a", 1);
    put(transaction, "upsert", "b", 2);
    put(transaction, "upsert", "e", 1);
    /* Rows move beneath the transaction. */
    MUST(try_merge(&fixture, true));
    MUST(transaction_prepare(transaction, &last_error));
    ck_assert_uint_eq(transaction->outcome.unchanged, 1);
    ck_assert_uint_eq(transaction->outcome.pruned, 1);
    MUST(try_commit(transaction));
    apply(&fixture, "{\"undelete\":\"d\"}");
    ck_assert_uint_eq(count_now("id:a id:b id:d id:e"), 4);
    ck_assert_uint_eq(count_now("*"), 4);
    fixture_clear(&fixture);
}
END_TEST

START_TEST(an_empty_or_partly_rejected_input_prunes_nothing)
{
    create_catalogue();
    struct transaction_options options = {
        .prunes = true, .skips_bad = true, .checkpoint = {bytes_of("night"), 1}};
    EXPECT(VARVE_INVALID, try_commit(begin_with(&fixture, options)));
    struct transaction *transaction = begin_with(&fixture, options);
    put(transaction, "upsert", "e", 1);
    MUST(try_stage(transaction, "{\"upsert\":{\"body\":\"no key\"}}"));
    MUST(try_commit(transaction));
    ck_assert_uint_eq(count_now("*"), 4);
    /* Nor does it reach its checkpoint. */
    transaction = begin_with(&fixture, options);
    put(transaction, "upsert", "e", 1);
    MUST(try_commit(transaction));
    ck_assert_uint_eq(count_now("*"), 1);
    fixture_clear(&fixture);
}
END_TEST

START_TEST(kept_columns_outlast_an_upsert)
{
    create_catalogue();
    apply(&fixture, "{\"update\":{\"id\":\"b\",\"stock\":9}}");
    apply(&fixture, "{\"update\":{\"id\":\"c\",\"stock\":null}}");
    AUTO(json_parser) *parser = json_parser_new(0);
    struct transaction_options options = {0};
    MUST(json_parse(parser, bytes_of("[\"stock\",\"tags\"]"), &options.keep, &last_error));
    struct transaction *transaction = begin_with(&fixture, options);
    put(transaction, "upsert", "a", 2);
    MUST(try_stage(transaction, "{\"upsert\":{\"id\":\"b\",\"version\":2,\"stock\":1}}"));
    put(transaction, "upsert", "c", 2);
    MUST(try_stage(transaction, "{\"upsert\":{\"id\":\"e\",\"version\":2,\"stock\":1}}"));
    MUST(try_commit(transaction));
    ck_assert_uint_eq(count_now("version:2 AND tags:x AND tags:y"), 3);
    ck_assert_uint_eq(count_now("(id:a AND stock:7) (id:b AND stock:9) (id:e AND stock:1)"), 3);
    ck_assert_uint_eq(count_now("stock:*"), 3);
    /* The next night, the same record is unchanged. */
    transaction = begin_with(&fixture, options);
    put(transaction, "upsert", "a", 2);
    ck_assert_uint_eq(transaction->outcome.unchanged, 1);
    transaction_free(transaction);
    MUST(varve_verify(fixture.path, NULL, &last_error));
    fixture_clear(&fixture);
}
END_TEST

/* Returns whether it was skipped. */
static bool commit_at_checkpoint(const char *name, uint64_t value, uint32_t version)
{
    struct transaction *transaction =
        begin_with(&fixture, (struct transaction_options){.checkpoint = {bytes_of(name), value}});
    put(transaction, "upsert", "a", version);
    bool is_skipped = transaction->outcome.is_skipped;
    MUST(try_commit(transaction));
    return is_skipped;
}

START_TEST(a_checkpoint_outlasts_rewrites_and_restarts)
{
    fixture_create_with(&fixture, unsynced_ops(), schema);
    ck_assert(!commit_at_checkpoint("feed", 0, 1));
    ck_assert(commit_at_checkpoint("feed", 0, 3));
    /* The upsert changes nothing, and the checkpoint must still be stored. */
    ck_assert(!commit_at_checkpoint("feed", 5, 1));
    ck_assert(!commit_at_checkpoint("other", 1, 2));
    transaction_free(
        begin_with(&fixture, (struct transaction_options){.checkpoint = {bytes_of("feed"), 9}}));
    MUST(try_merge(&fixture, true));
    fixture_restart(&fixture);
    ck_assert(commit_at_checkpoint("feed", 5, 3));
    ck_assert(commit_at_checkpoint("feed", 4, 3));
    ck_assert(!commit_at_checkpoint("feed", 6, 2));
    end_with_version(2);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_last_of_several_upserts_wins, 0, PLACE_COUNT);
    tcase_add_loop_test(tests, a_delete_finds_the_latest_version_and_may_be_repeated, 0,
                        PLACE_COUNT);
    tcase_add_loop_test(tests, a_rejected_replacement_leaves_the_previous_version, 0, PLACE_COUNT);
    tcase_add_loop_test(tests, an_equal_hash_stages_nothing, 0, PLACE_COUNT);
    tcase_add_loop_test(tests, a_pending_delete_disables_the_comparison_until_the_next_upsert, 0,
                        PLACE_COUNT);
    tcase_add_loop_test(tests, abort_discards_the_whole_sequence, 0, PLACE_COUNT);
    tcase_add_test(tests, pruning_deletes_what_no_operation_names);
    tcase_add_test(tests, an_empty_or_partly_rejected_input_prunes_nothing);
    tcase_add_test(tests, kept_columns_outlast_an_upsert);
    tcase_add_test(tests, a_checkpoint_outlasts_rewrites_and_restarts);
}

int main(void)
{
    return run_tests("mutations", add_tests);
}
