/* Damaged overlays and folded columns are refused by name, and never copied under a fresh checksum.
 * Where the checksums have been made to fit, nothing reads out of bounds: run this under a
 * sanitizer. */
#include "io/format/overlay/lookup.h"
#include "tests/conformance/spoil.h"
#include "tests/conformance/stack.h"

#define SMALL_ROWS 6
#define MEDIUM_ROWS 70
#define RESEALED_ROUNDS 60

/* A stack whose newest layer is the one to damage. */
struct target {
    struct fixture fixture;
    struct stack stack;
    const struct artifact *artifact;
    struct layer layer;
};

static void target_clear(struct target *target)
{
    stack_clear(&target->stack);
    fixture_clear(&target->fixture);
}

static void aim(struct target *target)
{
    const struct segment_state *state = target->stack.state;
    const struct segment *folded = state->columns->folded;
    target->artifact = folded ? &folded->artifact : &state->overlays[0]->artifact;
    target->layer = (struct layer){
        .kind = folded ? ARTIFACT_COLUMN : ARTIFACT_COLUMN_OVERLAY,
        .rows = folded ? folded->rows : state->overlays[0]->rows.count,
        .ref = target->artifact->ref,
        .field = target->fixture.field->number,
    };
}

/* The fixture is open. */
static void target_generate(struct target *target, uint32_t rows, bool is_folded)
{
    stack_generate(&target->stack, &target->fixture, rows, IN_EVERY_ROW);
    stack_update(&target->stack, &target->fixture,
                 (struct update){0, rows, 50, one_in(2) ? 0 : 20});
    if (is_folded)
        stack_fold(&target->stack, &target->fixture, TO_COLUMN);
    aim(target);
}

/* Opens the file in place of the target's layer. */
static varve_status open_instead(const struct target *target, const struct heap_file *file,
                                 struct artifact_ref ref, struct segment_state **state)
{
    struct layer layer = target->layer;
    layer.ref = ref;
    return state_with_layer(target->stack.state, &target->fixture, file->mapping, &layer, 1, state);
}

static void expect_not_opened(const struct target *target, struct bytes bytes,
                              struct artifact_ref ref, const char *what, size_t place)
{
    SCOPED(heap_file) file = heap_file_of(bytes);
    AUTO(segment_state) *state = NULL;
    expect_refusal(open_instead(target, &file, ref, &state), HEAP_FILE_NAME, what, place);
}

static varve_status fold_one(struct fixture *fixture, struct segment_state *state, uint32_t count)
{
    SCOPED(fold) fold = fold_of(state, fixture, count);
    return column_fold_run(&fold, state, &fixture->volume, &error);
}

static varve_status rewrite_one(struct fixture *fixture, const struct segment_state *state,
                                struct draft *draft)
{
    SCOPED(rewrite) rewrite = {.volume = &fixture->volume,
                               .budget_bytes = AMPLE_BUDGET_BYTES,
                               .input_count = 1,
                               .inputs = {{.segment = state->segment, .state = state}}};
    TRY(rewrite_run(&rewrite, &error));
    *draft = rewrite.draft;
    rewrite.draft = (struct draft){0};
    return VARVE_OK;
}

static void expect_read_or_refused(varve_status status, bool is_sound,
                                   const struct fixture *fixture, const char *what, size_t round)
{
    EXPECT(status == VARVE_OK || !is_sound, "%s: round %zu passed verify, but %s fails: %s",
           fixture->name, round, what, error.message);
    if (status != VARVE_OK)
        expect_refusal(status, HEAP_FILE_NAME, what, round);
}

static void expect_same(const struct decoded *expected, const struct decoded *found,
                        const struct fixture *fixture, const char *what, size_t round)
{
    for (uint32_t row = 0; row < expected->rows; row++)
        EXPECT(bytes_equal(buffer_contents(&found->values[row]),
                           buffer_contents(&expected->values[row])),
               "%s: round %zu passed verify, but %s and a scan differ on row %u", fixture->name,
               round, what, row);
}

static void survive_reading(const struct fixture *fixture, const struct column_source *source,
                            bool is_sound, size_t round, struct decoded *scanned)
{
    for (size_t i = 0; i < READING_COUNT; i++) {
        SCOPED(decoded) other = {0};
        struct decoded *found = i == 0 ? scanned : &other;
        expect_read_or_refused(read_column(&readings[i], source, found), is_sound, fixture,
                               readings[i].name, round);
        if (is_sound)
            expect_same(scanned, found, fixture, readings[i].name, round);
    }
    SCOPED(decoded) postings = {0};
    decoded_start(&postings, source->rows);
    if (source->postings)
        expect_read_or_refused(values_subject.decode(source->postings, NULL, &postings, &error),
                               is_sound, fixture, "reading postings", round);
}

/* Such damage may just be other values. Then whatever passes verification must read the same in
 * every way, and survive a fold and a rewrite. Returns whether it was refused. */
static bool survive(struct fixture *fixture, struct segment_state *state, size_t round)
{
    varve_status verified = verify_layers(state);
    bool is_sound = verified == VARVE_OK;
    expect_read_or_refused(verified, false, fixture, "verify", round);
    struct column_source source = segment_state_column(state, fixture->field);
    SCOPED(decoded) scanned = {0};
    survive_reading(fixture, &source, is_sound, round, &scanned);
    for (uint32_t count = TO_COLUMN; count <= state->overlay_count; count++)
        expect_read_or_refused(fold_one(fixture, state, count), is_sound, fixture, "a fold", round);

    SCOPED(specimen) output = {0};
    expect_read_or_refused(rewrite_one(fixture, state, &output.draft), is_sound, fixture,
                           "a rewrite", round);
    if (!is_sound)
        return true;
    specimen_open(&output, fixture);
    SCOPED(decoded) rewritten = {0};
    EXPECT_OK(segment_verify(output.segment, NULL, &error));
    EXPECT_OK(decode_segment(fixture, output.segment, NULL, &rewritten));
    expect_same(&scanned, &rewritten, fixture, "a rewrite", round);
    return false;
}

static bool survive_bytes(struct target *target, const struct buffer *bytes,
                          struct artifact_ref ref, size_t round)
{
    SCOPED(heap_file) file = heap_file_of(buffer_contents(bytes));
    AUTO(segment_state) *state = NULL;
    varve_status status = open_instead(target, &file, ref, &state);
    expect_read_or_refused(status, false, &target->fixture, "opening", round);
    return status != VARVE_OK || survive(&target->fixture, state, round);
}

/* Overlays and folded columns, of numbers and of strings, single and multi. */
#define SMALL_CASES 8

static void target_open_small(struct target *target, int number)
{
    static const struct recipe small[] = {
        {"numbers", .step = 10, .width = 5},
        {"strings", .distinct = 3, .greatest_size = 3},
    };
    fixture_open_recipe(&target->fixture, &small[number / 4], number / 2 % 2);
    target_generate(target, SMALL_ROWS, number % 2);
}

START_TEST(truncation_is_refused)
{
    SCOPED(target) target = {0};
    target_open_small(&target, _i);
    struct artifact_ref ref = target.layer.ref;
    for (size_t size = 0; size < ref.size; size++) {
        struct bytes cut = bytes_at(target.artifact->whole.data, size);
        expect_not_opened(&target, cut, ref, "size", size);
        struct artifact_ref agreeing = {.size = size, .checksum = ref.checksum};
        expect_not_opened(&target, cut, agreeing, "agreed size", size);
    }
    SCOPED(buffer) payload = {0};
    buffer_bytes(&payload, target.artifact->payload);
    while (payload.size > 0) {
        payload.size--;
        SCOPED(buffer) bytes = {0};
        struct artifact_ref resealed = reseal(target.artifact, &payload, &bytes);
        expect_not_opened(&target, buffer_contents(&bytes), resealed, "payload size", payload.size);
    }
}
END_TEST

static void expect_caught(struct fixture *fixture, struct segment_state *state, size_t bit)
{
    SCOPED(draft) draft = {0};
    SCOPED(buffer) values = {0};
    struct column_source source = segment_state_column(state, fixture->field);
    expect_refusal(verify_layers(state), HEAP_FILE_NAME, "verify, bit", bit);
    expect_refusal(rewrite_one(fixture, state, &draft), HEAP_FILE_NAME, "rewrite, bit", bit);
    expect_refusal(column_source_look_up(&source, 0, &values, &error), HEAP_FILE_NAME,
                   "lookup, bit", bit);
    for (uint32_t count = TO_COLUMN; count <= state->overlay_count; count++)
        expect_refusal(fold_one(fixture, state, count), HEAP_FILE_NAME, "fold, bit", bit);
}

START_TEST(every_flip_is_caught)
{
    SCOPED(target) target = {0};
    target_open_small(&target, _i);
    SCOPED(heap_file) file = heap_file_of(target.artifact->whole);
    for (size_t bit = 0; bit < 8 * target.layer.ref.size; bit++) {
        flip_bit(file.bytes, bit);
        AUTO(segment_state) *state = NULL;
        varve_status status = open_instead(&target, &file, target.layer.ref, &state);
        if (status == VARVE_OK)
            expect_caught(&target.fixture, state, bit);
        else
            expect_refusal(status, HEAP_FILE_NAME, "open, bit", bit);
        flip_bit(file.bytes, bit);
    }
}
END_TEST

/* Flips each bit of the payload's bytes [first, end) in turn, under checksums that fit. */
static void flip_resealed(struct target *target, size_t first, size_t end)
{
    SCOPED(buffer) payload = {0};
    buffer_bytes(&payload, target->artifact->payload);
    size_t refused = 0;
    for (size_t bit = 8 * first; bit < 8 * end; bit++) {
        flip_bit(payload.data, bit);
        SCOPED(buffer) bytes = {0};
        refused += survive_bytes(target, &bytes, reseal(target->artifact, &payload, &bytes), bit);
        flip_bit(payload.data, bit);
    }
    ck_assert_uint_gt(refused, 0);
}

START_TEST(every_resealed_flip_stays_in_bounds)
{
    SCOPED(target) target = {0};
    target_open_small(&target, _i);
    flip_resealed(&target, 0, target.artifact->payload.size);
}
END_TEST

/* The rows lie in the first or the last part of the segment, so that some samples lead to none. */
START_TEST(a_row_list_that_verifies_can_be_entered_anywhere)
{
    static const struct recipe constant = {"one number", .step = 1};
    SCOPED(target) target = {0};
    fixture_open_recipe(&target.fixture, &constant, false);
    stack_generate(&target.stack, &target.fixture, WINDOW_ROWS + 100, IN_NO_ROW);
    uint32_t first = _i == 0 ? 0 : WINDOW_ROWS - 200;
    stack_update(&target.stack, &target.fixture, (struct update){first, first + 300, 100, 0});
    aim(&target);
    struct bytes payload = target.artifact->payload;
    const uint8_t *samples = target.stack.state->overlays[0]->rows.samples;
    flip_resealed(&target, (size_t)(samples - payload.data) - sizeof(uint64_t),
                  payload.size - sizeof(struct overlay_footer));
}
END_TEST

static struct artifact_ref spoil_layer(const struct target *target, struct buffer *out)
{
    const struct segment_state *state = target->stack.state;
    const struct segment *folded = state->columns->folded;
    if (folded)
        return spoil_segment(
            folded, &folded->sections[one_in(2) ? 0 : random_below(folded->section_count)], out);
    return spoil_artifact(target->artifact,
                          one_in(2) ? state->overlays[0]->values.bytes : target->artifact->payload,
                          out);
}

START_TEST(resealed_damage_stays_in_bounds)
{
    SCOPED(target) target = {0};
    fixture_open_column(&target.fixture, _i);
    target_generate(&target, MEDIUM_ROWS, false);
    size_t refused = 0;
    for (size_t round = 0; round < RESEALED_ROUNDS; round++) {
        if (round == RESEALED_ROUNDS / 2) {
            stack_fold(&target.stack, &target.fixture, TO_COLUMN);
            aim(&target);
        }
        SCOPED(buffer) bytes = {0};
        refused += survive_bytes(&target, &bytes, spoil_layer(&target, &bytes), round);
    }
    ck_assert_uint_gt(refused, 0);
}
END_TEST

START_TEST(a_layer_must_be_the_one_that_is_listed)
{
    SCOPED(target) target = {0};
    target_open_small(&target, _i);
    struct bytes whole = target.artifact->whole;
    target.layer.field = SOFT_DELETE_FIELD;
    expect_not_opened(&target, whole, target.layer.ref, "field", target.layer.field);
    aim(&target);
    target.layer.kind = _i % 2 ? ARTIFACT_COLUMN_OVERLAY : ARTIFACT_COLUMN;
    expect_not_opened(&target, whole, target.layer.ref, "kind", target.layer.kind);
    aim(&target);
    target.layer.rows++;
    if (target.layer.kind == ARTIFACT_COLUMN_OVERLAY)
        expect_not_opened(&target, whole, target.layer.ref, "rows", target.layer.rows);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, truncation_is_refused, 0, SMALL_CASES);
    tcase_add_loop_test(tests, every_flip_is_caught, 0, SMALL_CASES);
    tcase_add_loop_test(tests, every_resealed_flip_stays_in_bounds, 0, SMALL_CASES);
    tcase_add_loop_test(tests, a_row_list_that_verifies_can_be_entered_anywhere, 0, 2);
    tcase_add_loop_test(tests, resealed_damage_stays_in_bounds, 0, column_case_count());
    tcase_add_loop_test(tests, a_layer_must_be_the_one_that_is_listed, 0, 2);
}
