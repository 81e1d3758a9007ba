/* A column keeps its newest values through overlays, folds, rewrites and carrying over. */
#include "compaction/carry_over.h"
#include "io/format/document/document.h"
#include "io/format/document/encode.h"
#include "io/format/store/store.h"
#include "tests/conformance/stack.h"

static const struct recipe numbers = {"numbers", .step = 1, .width = 20};
static const struct recipe strings = {"strings", .distinct = 40, .greatest_size = 6};

/* Enough for several blocks, and unless the values are bulky, several windows. */
static uint32_t ample_rows(const struct fixture *fixture)
{
    const struct recipe *recipe = fixture->variant.recipe;
    return recipe && recipe_is_bulky(recipe, fixture->field->multi) ? 450 : WINDOW_ROWS + 200;
}

static void update_some(struct stack *stack, struct fixture *fixture, uint32_t percent)
{
    uint32_t rows = stack->state->entry.rows;
    stack_update(stack, fixture, (struct update){random_below(rows / 8 + 1), rows, percent, 20});
}

static void kill_some(struct specimen *specimen, uint32_t first)
{
    uint32_t rows = specimen->segment->rows;
    if (!specimen->live) {
        specimen->live = malloc(bitmap_words(rows) * sizeof *specimen->live);
        EXPECT(specimen->live, "out of memory");
        bitmap_fill(specimen->live, rows);
    }
    for (uint32_t row = first; row < rows; row++)
        if (one_in(4))
            bitmap_unset(specimen->live, row);
}

/* Were it indexed again, each stored document would give its row's values. */
static void check_documents(const struct specimen *specimen, const struct fixture *fixture)
{
    SCOPED(store_reader) reader = {0};
    SCOPED(document_encoder) encoder;
    EXPECT_OK(document_encoder_open(&encoder, fixture->schema, &error));
    SCOPED(buffer) text = {0};
    SCOPED(buffer) values = {0};
    for (uint32_t row = 0; row < specimen->segment->rows; row++) {
        struct bytes stored;
        struct encoded_document document;
        buffer_reset(&text);
        buffer_reset(&values);
        EXPECT_OK(store_reader_get(&reader, specimen->segment->store, row, &stored, &error));
        EXPECT(document_write_json(stored, NULL, NULL, &text), "row %u is malformed", row);
        EXPECT_OK(document_encode(&encoder, parsed(buffer_contents(&text)), &document, &error));
        for (size_t i = 0; i < document.value_count; i++)
            if (document.values[i].field == fixture->field->number)
                buffer_sized(&values, document.values[i].bytes);
        struct bytes expected = buffer_contents(&specimen_sample(specimen, fixture, row)->expected);
        EXPECT(
            bytes_equal(buffer_contents(&values), fixture->field->stored ? expected : bytes_of("")),
            "%s: row %u is stored as %s", fixture->name, row, QUOTED(buffer_contents(&text)));
    }
}

static void list_survivors(const struct rewrite *rewrite, struct stack *const *inputs,
                           struct buffer *serials)
{
    buffer_reset(serials);
    for (uint32_t i = 0; inputs[i]; i++) {
        const uint64_t *live = rewrite->inputs[i].live;
        for (uint32_t row = 0; row < inputs[i]->specimen.segment->rows; row++)
            if (!live || bitmap_get(live, row))
                buffer_u32(serials, u32_at(inputs[i]->specimen.serials.data, row));
    }
}

/* `inputs` ends with NULL. */
static void rewrite_and_check(struct fixture *fixture, struct stack *const *inputs,
                              struct rewrite *rewrite, struct specimen *output)
{
    *rewrite = (struct rewrite){
        .volume = &fixture->volume, .drops_dead_rows = true, .budget_bytes = AMPLE_BUDGET_BYTES};
    for (struct stack *const *input = inputs; *input; input++)
        rewrite->inputs[rewrite->input_count++] =
            (struct rewrite_input){.segment = (*input)->specimen.segment,
                                   .live = (*input)->specimen.live,
                                   .state = (*input)->state};
    EXPECT(rewrite_run(rewrite, &error) == VARVE_OK, "%s: %s", fixture->name, error.message);
    list_survivors(rewrite, inputs, &output->serials);
    output->draft = rewrite->draft;
    rewrite->draft = (struct draft){0};
    specimen_open(output, fixture);
    specimen_check(output, fixture, NULL);
    check_documents(output, fixture);
    ck_assert_ptr_null(segment_section(output->segment, fixture->field, REPRESENTATION_UPDATED));
}

static void check_rewrite(struct fixture *fixture, struct stack *const *inputs)
{
    SCOPED(rewrite) rewrite;
    SCOPED(specimen) output = {0};
    rewrite_and_check(fixture, inputs, &rewrite, &output);
}

START_TEST(the_newest_layer_wins)
{
    SCOPED(fixture) fixture = {0};
    fixture_open_column(&fixture, _i);
    uint32_t rows = ample_rows(&fixture);
    SCOPED(stack) stack = {0};
    stack_generate(&stack, &fixture, rows, _i % 4 < 2 ? IN_EVERY_ROW : IN_MOST_ROWS);
    update_some(&stack, &fixture, 20);
    stack_update(&stack, &fixture, (struct update){rows / 2, rows, 50, 0});
    stack_update(&stack, &fixture, (struct update){0, rows, 5, 100});
    stack_update(&stack, &fixture, (struct update){rows - 1, rows, 100, 0});
    stack_check(&stack, &fixture);
    stack_fold(&stack, &fixture, 3);
    stack_check(&stack, &fixture);
    stack_fold(&stack, &fixture, TO_COLUMN);
    stack_check(&stack, &fixture);
    /* The first block is clean, so the second fold copies it. */
    stack_update(&stack, &fixture, (struct update){rows - 100, rows, 30, 20});
    stack_check(&stack, &fixture);
    stack_fold(&stack, &fixture, TO_COLUMN);
    stack_check(&stack, &fixture);
}
END_TEST

START_TEST(a_rewrite_flattens_the_layers)
{
    SCOPED(fixture) fixture = {0};
    fixture_open_column(&fixture, _i);
    uint32_t rows = ample_rows(&fixture);
    SCOPED(stack) layered = {0};
    stack_generate(&layered, &fixture, rows, IN_MOST_ROWS);
    update_some(&layered, &fixture, 10);
    stack_fold(&layered, &fixture, TO_COLUMN);
    /* A block with no dead row is copied, unless an overlay reaches it. */
    stack_update(&layered, &fixture, (struct update){one_in(2) ? rows - 90 : 0, rows, 5, 20});
    kill_some(&layered.specimen, rows - 50);

    SCOPED(stack) bare = {0};
    stack_generate(&bare, &fixture, 70, IN_NO_ROW);
    update_some(&bare, &fixture, 40);
    update_some(&bare, &fixture, 40);
    kill_some(&bare.specimen, 1);
    SCOPED(stack) plain = {0};
    stack_generate(&plain, &fixture, 30, IN_EVERY_ROW);
    SCOPED(stack) folded = {0};
    stack_generate(&folded, &fixture, 65, IN_EVERY_ROW);
    update_some(&folded, &fixture, 50);
    stack_fold(&folded, &fixture, TO_COLUMN);
    check_rewrite(&fixture, (struct stack *[]){&bare, &layered, &plain, &folded, NULL});
}
END_TEST

static void open_simple(struct fixture *fixture, int number)
{
    fixture_open_recipe(fixture, number / 2 % 2 ? &strings : &numbers, number % 2);
}

#define SIMPLE_CASES 4

/* The overlay has several blocks of its own, whose ends are not the windows'. */
START_TEST(an_overlay_may_cover_nearly_all)
{
    SCOPED(fixture) fixture = {0};
    open_simple(&fixture, _i);
    SCOPED(stack) stack = {0};
    stack_generate(&stack, &fixture, 3 * WINDOW_ROWS, IN_FEW_ROWS);
    update_some(&stack, &fixture, 90);
    stack_update(&stack, &fixture, (struct update){WINDOW_ROWS - 1, WINDOW_ROWS + 1, 100, 0});
    stack_check(&stack, &fixture);
    stack_fold(&stack, &fixture, 2);
    stack_check(&stack, &fixture);
    check_rewrite(&fixture, (struct stack *[]){&stack, NULL});
}
END_TEST

START_TEST(every_row_may_be_unset)
{
    static const uint32_t sizes[] = {1, 64, WINDOW_ROWS + 1};
    SCOPED(fixture) fixture = {0};
    open_simple(&fixture, _i);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        SCOPED(stack) stack = {0};
        stack_generate(&stack, &fixture, sizes[i], IN_EVERY_ROW);
        stack_update(&stack, &fixture, (struct update){0, sizes[i], 100, 100});
        stack_check(&stack, &fixture);
        check_rewrite(&fixture, (struct stack *[]){&stack, NULL});
        stack_fold(&stack, &fixture, TO_COLUMN);
        stack_check(&stack, &fixture);
        check_rewrite(&fixture, (struct stack *[]){&stack, NULL});
    }
}
END_TEST

START_TEST(soft_deletes_are_a_column_too)
{
    SCOPED(fixture) fixture = {0};
    fixture_open_recipe(&fixture, &numbers, false);
    fixture.field = &fixture.schema->soft_delete;
    SCOPED(stack) stack = {0};
    stack_generate(&stack, &fixture, WINDOW_ROWS + 9, IN_NO_ROW);
    update_some(&stack, &fixture, 10);
    stack_fold(&stack, &fixture, TO_COLUMN);
    update_some(&stack, &fixture, 10);
    stack_check(&stack, &fixture);
    kill_some(&stack.specimen, 1);
    check_rewrite(&fixture, (struct stack *[]){&stack, NULL});
}
END_TEST

/* Up to three updates and folds. */
static void go_on(struct stack *stack, struct fixture *fixture)
{
    for (uint32_t left = random_below(4); left > 0; left--) {
        uint32_t overlays = stack->state->overlay_count;
        if (overlays == 0 || one_in(2))
            update_some(stack, fixture, 15);
        else
            stack_fold(stack, fixture, random_below(overlays + 1));
    }
}

static void carry_over(struct fixture *fixture, const struct rewrite *rewrite,
                       struct stack *const *inputs, struct stack *output)
{
    SCOPED(overlay_writer) writer;
    overlay_writer_start(&writer, &fixture->volume, fixture->field, rewrite->rows);
    for (uint32_t i = 0; inputs[i]; i++)
        EXPECT_OK(carry_over_updates(&rewrite->inputs[i], inputs[i]->state, fixture->field, &writer,
                                     &error));
    struct layer layer;
    SCOPED(draft) draft = {0};
    EXPECT_OK(overlay_writer_finish(&writer, &layer, &draft, &error));
    stack_add(output, fixture, &layer, &draft);
}

/* A row must be carried over if it was first updated meanwhile, or if its values have changed. */
static void mark_carried(const struct fixture *fixture, const struct rewrite *rewrite,
                         struct stack *const *inputs, struct stack *output)
{
    for (uint32_t i = 0; inputs[i]; i++) {
        const struct rewrite_input *input = &rewrite->inputs[i];
        for (uint32_t row = 0; row < input->segment->rows; row++) {
            if (!row_map_keeps(&input->map, row) || !bitmap_get(inputs[i]->updated, row))
                continue;
            uint32_t place = row_map_place(&input->map, row);
            const struct sample *then = specimen_sample(&output->specimen, fixture, place);
            const struct sample *now = specimen_sample(&inputs[i]->specimen, fixture, row);
            if (!segment_state_is_updated(input->state, row) ||
                !bytes_equal(buffer_contents(&then->expected), buffer_contents(&now->expected)))
                bitmap_set(output->updated, place);
        }
    }
}

START_TEST(updates_during_a_rewrite_are_carried_over)
{
    SCOPED(fixture) fixture = {0};
    open_simple(&fixture, _i);
    for (unsigned round = 0; round < 40; round++) {
        SCOPED(stack) first = {0};
        SCOPED(stack) second = {0};
        struct stack *inputs[] = {&first, &second, NULL};
        for (struct stack **input = inputs; *input; input++) {
            stack_generate(*input, &fixture, 1 + random_below(100), random_below(PRESENCE_COUNT));
            go_on(*input, &fixture);
        }
        kill_some(&first.specimen, 0);
        AUTO(segment_state) *first_then = segment_state_ref(first.state);
        AUTO(segment_state) *second_then = segment_state_ref(second.state);
        SCOPED(rewrite) rewrite;
        SCOPED(stack) output = {0};
        rewrite_and_check(&fixture, inputs, &rewrite, &output.specimen);
        stack_start(&output, &fixture);

        go_on(&first, &fixture);
        go_on(&second, &fixture);
        carry_over(&fixture, &rewrite, inputs, &output);
        mark_carried(&fixture, &rewrite, inputs, &output);
        list_survivors(&rewrite, inputs, &output.specimen.serials);
        stack_check(&output, &fixture);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_newest_layer_wins, 0, column_case_count());
    tcase_add_loop_test(tests, a_rewrite_flattens_the_layers, 0, column_case_count());
    tcase_add_loop_test(tests, an_overlay_may_cover_nearly_all, 0, SIMPLE_CASES);
    tcase_add_loop_test(tests, every_row_may_be_unset, 0, SIMPLE_CASES);
    tcase_add_test(tests, soft_deletes_are_a_column_too);
    tcase_add_loop_test(tests, updates_during_a_rewrite_are_carried_over, 0, SIMPLE_CASES);
}
