/* A merge, a compaction, or both at once, keeps each survivor's values and equals a rebuild. */
#include "tests/conformance/fixture.h"
#include "tests/support/effort.h"

enum deaths {
    NONE_DEAD,
    FIRST_DEAD,
    MIDDLE_DEAD,
    LAST_DEAD,
    EVERY_OTHER_DEAD,
    SOME_DEAD,
    /* Leaves some blocks whole, some empty and some mixed. */
    RUNS_DEAD,
    ONE_ALIVE,
    ALL_DEAD,
    DEATHS_COUNT,
};

struct inputs {
    uint32_t count;
    struct specimen items[MOST_REWRITE_INPUTS];
};

static void inputs_clear(struct inputs *inputs)
{
    for (uint32_t i = 0; i < inputs->count; i++)
        specimen_clear(&inputs->items[i]);
}

static bool dies(enum deaths deaths, uint32_t row, uint32_t rows)
{
    switch (deaths) {
    case FIRST_DEAD:
        return row == 0;
    case MIDDLE_DEAD:
        return row == rows / 2;
    case LAST_DEAD:
        return row == rows - 1;
    case EVERY_OTHER_DEAD:
        return row % 2 == 1;
    case SOME_DEAD:
        return random_below(10) < 3;
    case RUNS_DEAD:
        return row >= rows / 8 && row < rows / 2;
    case ONE_ALIVE:
        return row != rows / 2;
    default:
        return deaths == ALL_DEAD;
    }
}

static uint64_t *all_live(uint32_t rows)
{
    uint64_t *live = malloc(bitmap_words(rows) * sizeof *live);
    EXPECT(live, "out of memory");
    bitmap_fill(live, rows);
    return live;
}

static void kill_rows(struct specimen *specimen, enum deaths deaths)
{
    uint32_t rows = specimen->segment->rows;
    free(specimen->live);
    specimen->live = deaths == NONE_DEAD ? NULL : all_live(rows);
    for (uint32_t row = 0; specimen->live && row < rows; row++)
        if (dies(deaths, row, rows))
            bitmap_unset(specimen->live, row);
}

static struct specimen *add_input(struct inputs *inputs, struct fixture *fixture, uint32_t rows,
                                  enum presence presence, enum deaths deaths)
{
    struct specimen *input = &inputs->items[inputs->count++];
    specimen_generate(input, fixture, rows, presence);
    kill_rows(input, deaths);
    return input;
}

/* Says which documents the output should hold, and which of them are live. */
static void predict(const struct inputs *inputs, const struct rewrite *rewrite,
                    struct specimen *output)
{
    output->live = all_live(rewrite->rows + 1);
    uint32_t place = 0;
    for (const struct specimen *input = inputs->items; input < inputs->items + inputs->count;
         input++) {
        for (uint32_t row = 0; row < input->segment->rows; row++) {
            bool is_live = !input->live || bitmap_get(input->live, row);
            if (!is_live && rewrite->drops_dead_rows)
                continue;
            EXPECT(place < rewrite->rows, "the output has too few rows");
            if (!is_live)
                bitmap_unset(output->live, place);
            buffer_u32(&output->serials, u32_at(input->serials.data, row));
            place++;
        }
    }
    ck_assert_uint_eq(place, rewrite->rows);
}

/* With no survivors, `output` gets no segment. */
static void run_and_check(struct fixture *fixture, const struct inputs *inputs,
                          struct rewrite options, struct specimen *output, struct buffer *summary)
{
    SCOPED(rewrite) rewrite = options;
    rewrite.volume = &fixture->volume;
    rewrite.budget_bytes = options.budget_bytes > 0 ? options.budget_bytes : AMPLE_BUDGET_BYTES;
    rewrite.input_count = inputs->count;
    for (uint32_t i = 0; i < inputs->count; i++)
        rewrite.inputs[i] = (struct rewrite_input){.segment = inputs->items[i].segment,
                                                   .live = inputs->items[i].live};
    EXPECT(rewrite_run(&rewrite, &error) == VARVE_OK, "%s: %s", fixture->name, error.message);
    predict(inputs, &rewrite, output);
    output->draft = rewrite.draft;
    rewrite.draft = (struct draft){0};
    ck_assert_int_eq(output->draft.ref.size > 0, rewrite.rows > 0);
    if (rewrite.rows == 0)
        return;
    specimen_open(output, fixture);
    specimen_check(output, fixture, summary);
}

/* Returns whether the output was a file. */
static bool check_rewrite(struct fixture *fixture, const struct inputs *inputs,
                          struct rewrite options)
{
    SCOPED(specimen) output = {0};
    SCOPED(buffer) summary = {0};
    run_and_check(fixture, inputs, options, &output, &summary);
    if (!output.segment)
        return false;
    SCOPED(specimen) rebuilt = {0};
    SCOPED(buffer) rebuilt_summary = {0};
    buffer_concat(&rebuilt.serials, &output.serials);
    specimen_build(&rebuilt, fixture);
    specimen_check(&rebuilt, fixture, &rebuilt_summary);
    EXPECT(bytes_equal(buffer_contents(&summary), buffer_contents(&rebuilt_summary)),
           "%s: a rewrite of %u rows differs from a rebuild", fixture->name, output.segment->rows);
    return output.draft.ref.file != 0;
}

static const struct rewrite merging = {.drops_dead_rows = false};
static const struct rewrite compacting = {.drops_dead_rows = true};

START_TEST(compaction_keeps_survivors)
{
    static const uint32_t sizes[] = {1, 17, 64, 129};
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        SCOPED(inputs) inputs = {0};
        struct specimen *input =
            add_input(&inputs, &fixture, sizes[i], i % 2 ? IN_EVERY_ROW : IN_MOST_ROWS, NONE_DEAD);
        for (enum deaths deaths = 0; deaths < DEATHS_COUNT; deaths++) {
            kill_rows(input, deaths);
            ck_assert(!check_rewrite(&fixture, &inputs, compacting));
        }
    }
}
END_TEST

START_TEST(inputs_may_end_around_a_block)
{
    static const uint32_t sizes[] = {1023, 1, 1024, 127, 1025, 128};
    static const enum deaths deaths[] = {MIDDLE_DEAD, ALL_DEAD,  NONE_DEAD,
                                         LAST_DEAD,   LAST_DEAD, FIRST_DEAD};
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    SCOPED(inputs) inputs = {0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        add_input(&inputs, &fixture, sizes[i], IN_EVERY_ROW, deaths[i]);
    check_rewrite(&fixture, &inputs, compacting);
}
END_TEST

START_TEST(inputs_may_lack_the_field)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    /* Each of three inputs has the field or not. */
    for (unsigned having = 0; having < 8; having++) {
        SCOPED(inputs) inputs = {0};
        for (unsigned i = 0; i < 3; i++)
            add_input(&inputs, &fixture, 1 + random_below(20),
                      having >> i & 1 ? IN_MOST_ROWS : IN_NO_ROW, i == 1 ? ALL_DEAD : SOME_DEAD);
        check_rewrite(&fixture, &inputs, having % 2 ? merging : compacting);
    }
}
END_TEST

START_TEST(the_most_inputs_merge)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    SCOPED(inputs) inputs = {0};
    while (inputs.count < MOST_REWRITE_INPUTS)
        add_input(&inputs, &fixture, 1 + random_below(30), random_below(PRESENCE_COUNT),
                  random_below(DEATHS_COUNT));
    check_rewrite(&fixture, &inputs, merging);
    check_rewrite(&fixture, &inputs, compacting);
    ck_assert(check_rewrite(&fixture, &inputs, (struct rewrite){.needs_file = true}));
}
END_TEST

/* A merge leaves blocks that no builder makes, and dead rows whose keys live on elsewhere. */
START_TEST(an_output_can_be_rewritten)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    SCOPED(inputs) first = {0};
    const struct specimen *old = add_input(&first, &fixture, 200, IN_EVERY_ROW, ALL_DEAD);
    struct specimen *replacement = &first.items[first.count++];
    buffer_concat(&replacement->serials, &old->serials);
    specimen_build(replacement, &fixture);
    add_input(&first, &fixture, 300, IN_EVERY_ROW, LAST_DEAD);

    SCOPED(inputs) second = {.count = 1};
    run_and_check(&fixture, &first, merging, &second.items[0], NULL);
    /* The prediction has one bit to spare, and a mask may not. */
    bitmap_unset(second.items[0].live, second.items[0].segment->rows);
    check_rewrite(&fixture, &second, compacting);
}
END_TEST

START_TEST(large_outputs_go_to_files)
{
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    fixture.ballast_bytes = 200;
    SCOPED(inputs) inputs = {0};
    add_input(&inputs, &fixture, 3100, IN_MOST_ROWS, RUNS_DEAD);
    add_input(&inputs, &fixture, 2400, IN_EVERY_ROW, NONE_DEAD);
    ck_assert(inputs.items[0].draft.ref.file != 0 && inputs.items[1].draft.ref.file != 0);
    ck_assert(check_rewrite(&fixture, &inputs, compacting));

    /* The least budget leaves one read and one write in flight. */
    struct rewrite frugal = {.budget_bytes = budget_least_for(5500)};
    const struct file_ops *uring = back_end(1);
    fixture.volume.ops = uring ? uring : &posix_file_ops;
    SCOPED(specimen) output = {0};
    run_and_check(&fixture, &inputs, _i % 2 ? frugal : compacting, &output, NULL);
    ck_assert_uint_eq(fixture_file_count(&fixture), inputs.count + 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, compaction_keeps_survivors, 0, case_count());
    tcase_add_loop_test(tests, inputs_may_end_around_a_block, 0, case_count());
    tcase_add_loop_test(tests, inputs_may_lack_the_field, 0, case_count());
    tcase_add_loop_test(tests, the_most_inputs_merge, 0, case_count());
    tcase_add_loop_test(tests, an_output_can_be_rewritten, 0, case_count());
    /* The others lead the sanitizers through each rewriter, and the way to a file is the same for
     * all. */
    tcase_add_loop_test(tests, large_outputs_go_to_files, 0,
                        case_count() / PLAIN_OR_SANITIZED(1, 3));
}
