/* Which rewrite is chosen, on views that hold only what the policy reads. */
#include "compaction/policy.h"
#include "compaction/setbacks.h"
#include "tests/unit/support.h"

#define MOST_SEGMENTS 128
#define MERGE_AT 8
#define REORDER_FROM 4096
#define TINY KIB
#define LARGE (4 * MIB)

static struct arena arena;
static struct segment_state *states[MOST_SEGMENTS];
static struct view view;
static struct schema *schema;
static struct buffer claimed;
static struct buffer setbacks;
static struct policy policy;
static struct rewrite_plan plan;

static void start_empty(void)
{
    view = (struct view){.segments = states};
    schema = schema_from("{\"key\":\"id\",\"fields\":{\"id\":{\"type\":\"keyword\"},"
                         "\"body\":{\"type\":\"text\",\"reorder\":true}}}");
    policy = (struct policy){.threshold = 0.3,
                             .budget_bytes = GIB,
                             .may_compact = true,
                             .claimed = &claimed,
                             .setbacks = &setbacks};
}

static void release(void)
{
    arena_clear(&arena);
    schema_unref(schema);
    buffer_clear(&claimed);
    buffer_clear(&setbacks);
}

/* Returns the last one's ID. */
static uint64_t add_segments(uint32_t count, uint64_t bytes, uint32_t rows, uint32_t deleted_rows)
{
    static uint64_t last_id;
    for (uint32_t i = 0; i < count; i++) {
        EXPECT(view.segment_count < MOST_SEGMENTS, "segments pile up");
        struct segment_state *state = ARENA_NEW(&arena, struct segment_state);
        state->entry =
            (struct manifest_segment){.id = ++last_id, .rows = rows, .deleted_rows = deleted_rows};
        state->segment = ARENA_NEW(&arena, struct segment);
        state->segment->artifact.ref.size = bytes;
        states[view.segment_count++] = state;
        view.physical_rows += rows;
        view.live_rows += rows - deleted_rows;
    }
    return last_id;
}

static bool chooses(enum lane lane)
{
    return policy_choose(&policy, &view, lane, &plan);
}

static bool plans(uint64_t id)
{
    for (uint32_t i = 0; i < plan.count; i++)
        if (plan.segments[i] == id)
            return true;
    return false;
}

START_TEST(a_full_tier_merges_in_its_own_lane)
{
    enum lane lane = _i;
    uint64_t bytes = lane == LANE_LIGHT ? TINY : LARGE;
    uint64_t other_tier = add_segments(1, 64 * bytes, 100, 0);
    add_segments(MERGE_AT - 1, bytes, 100, 0);
    ck_assert(!chooses(LANE_LIGHT) && !chooses(LANE_HEAVY));
    add_segments(1, bytes, 100, 0);
    ck_assert(!chooses(lane == LANE_LIGHT ? LANE_HEAVY : LANE_LIGHT));
    ck_assert(chooses(lane));
    ck_assert(plan.count == MERGE_AT && !plans(other_tier));
    ck_assert(plan.kind == REWRITE_MERGE);
    add_segments(40, bytes, 100, 10);
    ck_assert(chooses(lane) && plan.count == MOST_REWRITE_INPUTS);
}
END_TEST

START_TEST(claimed_and_damaged_segments_are_left_alone)
{
    uint64_t first = add_segments(1, TINY, 100, 90);
    uint64_t second = add_segments(1, TINY, 100, 90);
    ck_assert(ids_add(&claimed, first));
    setbacks_add(&setbacks, second, NEVER, &error);
    policy.now_us = NEVER - 1;
    add_segments(MERGE_AT - 1, TINY, 100, 0);
    ck_assert(!chooses(LANE_LIGHT) && !chooses(LANE_HEAVY));
    ids_remove(&claimed, first);
    ck_assert(chooses(LANE_LIGHT) && plans(first) && !plans(second));
}
END_TEST

START_TEST(limits_hold_rewrites_back)
{
    add_segments(MERGE_AT, GIB, 100, 0);
    add_segments(MERGE_AT, 64 * MIB, MAX_SEGMENT_ROWS / 4, 0);
    policy.budget_bytes = UINT64_MAX;
    ck_assert(!chooses(LANE_HEAVY));
    add_segments(MERGE_AT, TINY, 1 << 20, 0);
    policy.budget_bytes = budget_least_for(MERGE_AT << 20);
    ck_assert(chooses(LANE_LIGHT));
    policy.budget_bytes--;
    ck_assert(!chooses(LANE_LIGHT));
}
END_TEST

START_TEST(the_most_dead_bytes_past_the_threshold_go_first)
{
    add_segments(1, 4 * LARGE, 100000, 29999);
    ck_assert(!chooses(LANE_HEAVY));
    add_segments(1, LARGE / 4, 10000, 9000);
    uint64_t best = add_segments(1, LARGE, 1000, 300);
    ck_assert(!chooses(LANE_LIGHT) && chooses(LANE_HEAVY));
    ck_assert(plan.count == 1 && plans(best) && plan.kind == REWRITE_COMPACTION);
    policy.threshold = 0;
    ck_assert(!chooses(LANE_HEAVY));
}
END_TEST

START_TEST(only_a_wholly_dead_segment_skips_the_cooldown)
{
    policy.may_compact = false;
    add_segments(1, LARGE, 1000, 999);
    ck_assert(!chooses(LANE_LIGHT) && !chooses(LANE_HEAVY));
    uint64_t dead = add_segments(1, GIB, 100, 100);
    setbacks_add(&setbacks, dead, NEVER, &error);
    ck_assert(chooses(LANE_LIGHT) && plan.count == 1 && plans(dead) &&
              plan.kind == REWRITE_REMOVAL);
    policy.threshold = 0;
    ck_assert(!chooses(LANE_LIGHT));
}
END_TEST

START_TEST(a_dying_segment_merges_with_smaller_ones)
{
    policy.may_compact = false;
    add_segments(MERGE_AT - 1, LARGE, 1000, 0);
    add_segments(1, 16 * LARGE, 1000, 299);
    ck_assert(!chooses(LANE_HEAVY));
    uint64_t dying = add_segments(1, 16 * LARGE, 1000, 900);
    ck_assert(chooses(LANE_HEAVY) && plan.count == MERGE_AT && plans(dying));
}
END_TEST

START_TEST(an_index_that_is_mostly_dead_does_not_wait_for_cooldowns)
{
    policy.may_compact = false;
    add_segments(2, 64 * LARGE, 1000, 900);
    uint64_t sound = add_segments(1, LARGE, 100, 10);
    ck_assert(!chooses(LANE_HEAVY));
    add_segments(1, LARGE, 100, 40);
    ck_assert(chooses(LANE_HEAVY) && plan.kind == REWRITE_MERGE && plan.count == 3 &&
              !plans(sound));
    add_segments(1, LARGE, 2000, 0);
    ck_assert(!chooses(LANE_HEAVY));
}
END_TEST

START_TEST(writers_slow_down_only_when_most_of_a_large_index_is_dead)
{
    add_segments(1, LARGE, 100, 99);
    ck_assert(!policy_is_outrun(0.3, &view));
    add_segments(1, 16 * LARGE, 100, 50);
    ck_assert(!policy_is_outrun(0.3, &view));
    add_segments(1, 4 * LARGE, 100, 90);
    ck_assert(policy_is_outrun(0.3, &view));
    ck_assert(!policy_is_outrun(0, &view) && !policy_is_outrun(0.7, &view));
}
END_TEST

START_TEST(retries_back_off_from_half_a_minute_to_half_an_hour)
{
    static const uint64_t waits[] = {30, 60, 120, 240, 480, 960, 1800, 1800};
    uint64_t id = add_segments(1, LARGE, 100, 50);
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        setbacks_add(&setbacks, id, policy.now_us, &error);
        policy.now_us += waits[i] * US_PER_SECOND - 1;
        ck_assert(!chooses(LANE_HEAVY));
        policy.now_us++;
        ck_assert(chooses(LANE_HEAVY));
    }
    setbacks_prune(&setbacks, &view);
    ck_assert_uint_eq(SETBACK_COUNT(&setbacks), 1);
    view.segment_count = 0;
    setbacks_prune(&setbacks, &view);
    ck_assert_uint_eq(SETBACK_COUNT(&setbacks), 0);
}
END_TEST

/* Its text is all of it. Without a `state`, that has no order yet. */
static uint64_t add_text(uint64_t bytes, uint32_t rows, uint32_t deleted_rows,
                         const struct order_state *state)
{
    uint64_t id = add_segments(1, bytes, rows, deleted_rows);
    struct segment *segment = states[view.segment_count - 1]->segment;
    const struct field *field = schema_find(schema, bytes_of("body"));
    struct order *order = ARENA_NEW(&arena, struct order);
    order->footer.state = state ? *state : (struct order_state){0};
    segment->schema = schema;
    segment->section_count = state ? 2 : 1;
    segment->sections = ARENA_ARRAY(&arena, struct section, 2);
    segment->sections[0] = (struct section){REPRESENTATION_TEXT, field, .bytes.size = bytes};
    segment->sections[1] = (struct section){REPRESENTATION_ORDER, field, .decoded = order};
    return id;
}

static bool chooses_only(enum rewrite_kind kind, uint64_t id)
{
    return !chooses(LANE_LIGHT) && chooses(LANE_HEAVY) && plan.kind == kind && plan.count == 1 &&
           plans(id);
}

START_TEST(deepening_comes_before_compaction_and_that_before_a_fresh_pass)
{
    policy.may_reorder = true;
    policy.may_deepen = true;
    add_text(2 * LARGE, REORDER_FROM, 0, NULL);
    uint64_t fresh = add_text(4 * LARGE, REORDER_FROM, 0, NULL);
    uint64_t dying = add_text(64 * LARGE, REORDER_FROM, REORDER_FROM / 3, NULL);
    uint64_t begun =
        add_text(LARGE, REORDER_FROM, 0, &(struct order_state){.unconverged_passes = 9});
    ck_assert(chooses_only(REWRITE_REORDERING, begun));
    policy.may_deepen = false;
    ck_assert(chooses_only(REWRITE_COMPACTION, dying));
    policy.may_compact = false;
    ck_assert(chooses_only(REWRITE_REORDERING, fresh));
    policy.may_reorder = false;
    ck_assert(!chooses(LANE_HEAVY));
}
END_TEST

START_TEST(some_segments_get_no_pass)
{
    policy.may_compact = false;
    policy.may_reorder = true;
    policy.may_deepen = true;
    add_text(TINY, REORDER_FROM - 1, 0, NULL);
    add_text(TINY, REORDER_FROM, 0, &(struct order_state){.is_converged = true});
    add_text(TINY, REORDER_FROM, 0, &(struct order_state){.unconverged_passes = 10});
    uint64_t dying = add_text(LARGE, REORDER_FROM, REORDER_FROM / 3, &(struct order_state){0});
    ck_assert(ids_add(&claimed, add_text(LARGE, REORDER_FROM, 0, NULL)));
    setbacks_add(&setbacks, add_text(LARGE, REORDER_FROM, 0, NULL), policy.now_us, &error);
    ck_assert(!chooses(LANE_HEAVY));
    policy.threshold = 0;
    ck_assert(chooses_only(REWRITE_REORDERING, dying));
}
END_TEST

START_TEST(a_merge_comes_before_any_pass)
{
    policy.may_reorder = true;
    policy.may_deepen = true;
    for (int i = 0; i < MERGE_AT; i++)
        add_text(LARGE, REORDER_FROM, 0, i % 2 ? NULL : &(struct order_state){0});
    ck_assert(chooses(LANE_HEAVY) && plan.kind == REWRITE_MERGE);
}
END_TEST

/* Returns the bytes written. */
static uint64_t carry_out_plan(void)
{
    uint64_t bytes = 0;
    uint32_t rows = 0;
    uint32_t left = 0;
    for (uint32_t i = 0; i < view.segment_count; i++) {
        if (plans(states[i]->entry.id)) {
            bytes += segment_state_bytes(states[i]);
            rows += states[i]->entry.rows;
        } else {
            states[left++] = states[i];
        }
    }
    view.segment_count = left;
    add_segments(1, bytes, rows, 0);
    return bytes;
}

START_TEST(steady_commits_keep_segments_few_and_rewriting_modest)
{
    uint64_t committed = 0;
    uint64_t rewritten = 0;
    for (int commit = 0; commit < 5000; commit++) {
        uint64_t bytes = 4 * KIB + random_bits(random_below(18));
        add_segments(1, bytes, 10, 0);
        committed += bytes;
        while (chooses(LANE_LIGHT) || chooses(LANE_HEAVY))
            rewritten += carry_out_plan();
        EXPECT(view.segment_count < MAX_SEGMENTS_BEFORE_WAIT / 2, "%u segments",
               view.segment_count);
    }
    ck_assert_uint_lt(rewritten, 6 * committed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_empty, release);
    tcase_add_loop_test(tests, a_full_tier_merges_in_its_own_lane, 0, LANE_COUNT);
    tcase_add_test(tests, claimed_and_damaged_segments_are_left_alone);
    tcase_add_test(tests, limits_hold_rewrites_back);
    tcase_add_test(tests, writers_slow_down_only_when_most_of_a_large_index_is_dead);
    tcase_add_test(tests, the_most_dead_bytes_past_the_threshold_go_first);
    tcase_add_test(tests, a_dying_segment_merges_with_smaller_ones);
    tcase_add_test(tests, an_index_that_is_mostly_dead_does_not_wait_for_cooldowns);
    tcase_add_test(tests, retries_back_off_from_half_a_minute_to_half_an_hour);
    tcase_add_test(tests, only_a_wholly_dead_segment_skips_the_cooldown);
    tcase_add_test(tests, deepening_comes_before_compaction_and_that_before_a_fresh_pass);
    tcase_add_test(tests, some_segments_get_no_pass);
    tcase_add_test(tests, a_merge_comes_before_any_pass);
    tcase_add_test(tests, steady_commits_keep_segments_few_and_rewriting_modest);
}
