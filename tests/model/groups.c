/* Transactions that commit as a group fare as they would have alone, one after the other. */
#include "daemon/staging/group.h"
#include "tests/support/disk.h"
#include "tests/support/fixture.h"

#define KEYS 6
#define MEMBERS 12
#define ROUNDS 40

struct party {
    struct json_parser *parsers[MEMBERS];
    struct group_member members[MEMBERS];
    struct group_member *list[MEMBERS];
};

static void party_clear(struct party *party)
{
    for (size_t i = 0; i < MEMBERS; i++) {
        json_parser_free(party->parsers[i]);
        outcome_clear(&party->members[i].outcome);
    }
}

static void join(struct party *party, size_t place, struct bytes operations)
{
    party->parsers[place] = json_parser_new(2);
    party->list[place] = &party->members[place];
    MUST(json_parse(party->parsers[place], operations, &party->members[place].operations,
                    &last_error));
}

static void write_operation(uint64_t *random, struct buffer *out)
{
    uint32_t key = random_below(random, KEYS);
    uint32_t kind = random_below(random, 7);
    static const char *const verbs[] = {"delete", "soft_delete", "undelete",
                                        "add",    "upsert",      "upsert"};
    if (kind < 3)
        buffer_printf(out, "{\"%s\":\"k%u\"}", verbs[kind], key);
    else if (kind < 6)
        buffer_printf(out, "{\"%s\":{\"id\":\"k%u\",\"version\":%u}}", verbs[kind], key,
                      1 + random_below(random, 1000));
    else
        buffer_printf(out, "{\"update\":{\"id\":\"k%u\",\"version\":{\"$inc\":1}}}", key);
}

static void gather(struct party *party, uint64_t random, uint64_t round)
{
    for (size_t i = 0; i < MEMBERS; i++) {
        SCOPED(buffer) text = {0};
        for (uint32_t left = 1 + random_below(&random, 3); left > 0; left--) {
            buffer_u8(&text, text.size == 0 ? '[' : ',');
            write_operation(&random, &text);
        }
        buffer_u8(&text, ']');
        join(party, i, buffer_contents(&text));
        struct transaction_options *options = &party->members[i].options;
        options->skips_bad = random_below(&random, 3) == 0;
        if (random_below(&random, 3) == 0)
            options->checkpoint =
                (struct checkpoint){bytes_of("feed"), 4 * round + random_below(&random, 6)};
    }
}

static void compare_members(const struct group_member *a, const struct group_member *b)
{
    SCOPED(buffer) first = {0};
    SCOPED(buffer) second = {0};
    outcome_write_result(&a->outcome, true, 0, &first);
    outcome_write_result(&b->outcome, true, 0, &second);
    ck_assert_int_eq(a->error.status, b->error.status);
    ck_assert(bytes_equal(buffer_contents(&first), buffer_contents(&second)));
}

static void compare_indexes(struct fixture *a, struct fixture *b)
{
    varve_snapshot *first = take_snapshot(a);
    varve_snapshot *second = take_snapshot(b);
    for (char key[] = "k0"; key[1] < '0' + KEYS; key[1]++)
        ck_assert_uint_eq(version_in(first, key), version_in(second, key));
    ck_assert(bytes_equal(a->writer->head->checkpoints, b->writer->head->checkpoints));
    varve_snapshot_release(first);
    varve_snapshot_release(second);
}

START_TEST(a_group_equals_its_members_in_turn)
{
    uint64_t random = seed_for(_i);
    SCOPED(fixture) together;
    SCOPED(fixture) alone;
    fixture_create(&together, unsynced_ops());
    fixture_create(&alone, unsynced_ops());
    unsigned refusals = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        SCOPED(party) group = {0};
        SCOPED(party) singles = {0};
        uint64_t seed = random_next(&random);
        gather(&group, seed, round);
        gather(&singles, seed, round);
        MUST(try_maintain(&together));
        uint64_t before = together.writer->head->generation;
        group_commit(together.writer, group.list, MEMBERS);
        ck_assert_uint_le(together.writer->head->generation, before + 1);
        for (size_t i = 0; i < MEMBERS; i++) {
            group_commit(alone.writer, singles.list + i, 1);
            compare_members(&group.members[i], &singles.members[i]);
            refusals += group.members[i].error.status == VARVE_REJECTED;
        }
        compare_indexes(&together, &alone);
    }
    ck_assert_uint_gt(refusals, ROUNDS);
    MUST(varve_verify(together.path, NULL, &last_error));
}
END_TEST

static void join_adds(struct party *party)
{
    for (size_t i = 0; i < MEMBERS; i++) {
        SCOPED(buffer) text = {0};
        buffer_printf(&text, "[{\"add\":{\"id\":\"k%zu\",\"version\":1}}]", i);
        join(party, i, buffer_contents(&text));
    }
}

START_TEST(a_group_has_one_write_and_one_sync_and_shares_their_failure)
{
    SCOPED(disk) disk;
    SCOPED(fixture) fixture;
    SCOPED(party) party = {0};
    disk_start(&disk);
    fixture_create(&fixture, &disk.ops);
    apply(&fixture, "{\"add\":{\"id\":\"first\"}}");
    join_adds(&party);
    uint64_t before = disk.steps;
    disk.failing_step = _i == 0 ? 0 : before + 2;
    group_commit(fixture.writer, party.list, MEMBERS);
    ck_assert_uint_eq(disk.steps, before + 2);
    for (size_t i = 0; i < MEMBERS; i++)
        ck_assert_int_eq(party.members[i].error.status, _i == 0 ? VARVE_OK : VARVE_UNKNOWN_OUTCOME);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_group_equals_its_members_in_turn, 0, 3);
    tcase_add_loop_test(tests, a_group_has_one_write_and_one_sync_and_shares_their_failure, 0, 2);
}

int main(void)
{
    return run_tests("groups", add_tests);
}
