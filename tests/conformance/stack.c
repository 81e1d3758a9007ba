#include "tests/conformance/stack.h"

#include "io/format/overlay/writer.h"

/* It has room for so many overlays, and no column yet. */
static struct segment_state *state_new(struct segment *segment, uint32_t overlays)
{
    struct segment_state *state = calloc(1, sizeof *state);
    EXPECT(state, "out of memory");
    state->refs = 1;
    state->entry.rows = segment->rows;
    state->segment = segment_ref(segment);
    state->indexed_fields = segment->schema->field_count;
    state->columns = calloc(1, sizeof *state->columns);
    state->overlays = calloc(overlays + 1, sizeof *state->overlays);
    EXPECT(state->columns && state->overlays, "out of memory");
    return state;
}

void stack_start(struct stack *stack, const struct fixture *fixture)
{
    EXPECT(field_takes_overlays(fixture->schema, fixture->field), "%s", fixture->name);
    stack->state = state_new(stack->specimen.segment, 0);
    stack->updated = calloc(bitmap_words(stack->specimen.segment->rows), sizeof *stack->updated);
    EXPECT(stack->updated, "out of memory");
}

void stack_generate(struct stack *stack, struct fixture *fixture, uint32_t rows,
                    enum presence presence)
{
    specimen_generate(&stack->specimen, fixture, rows, presence);
    stack_start(stack, fixture);
}

void stack_clear(struct stack *stack)
{
    segment_state_unref(TAKE(stack->state));
    for (size_t i = 0; i < BUFFER_COUNT(&stack->files, struct heap_file); i++)
        heap_file_clear(&BUFFER_ITEMS(&stack->files, struct heap_file)[i]);
    buffer_clear(&stack->files);
    free(TAKE(stack->updated));
    specimen_clear(&stack->specimen);
}

varve_status state_with_layer(const struct segment_state *state, const struct fixture *fixture,
                              struct mapping *mapping, const struct layer *layer, uint32_t replaced,
                              struct segment_state **out)
{
    SCOPED(artifact) artifact = {0};
    TRY(artifact_open(&artifact, mapping, &layer->ref, &fixture->volume.directory.id, layer->kind,
                      &error));
    give_file(fixture, mapping);
    AUTO(segment_state) *next = state_new(state->segment, state->overlay_count);
    struct column_stack *column = &next->columns[next->column_count++];
    *column = (struct column_stack){.field = fixture->field, .overlays = next->overlays};
    if (layer->kind == ARTIFACT_COLUMN) {
        TRY(segment_open_column(&artifact, fixture->schema, layer->field, &column->folded, &error));
        if (column->folded->rows != state->entry.rows)
            return fail_damaged(&error, &artifact, "it has the wrong number of rows");
    } else {
        if (state->columns->folded)
            column->folded = segment_ref(state->columns->folded);
        for (; next->overlay_count + replaced < state->overlay_count; next->overlay_count++)
            next->overlays[next->overlay_count] =
                column_overlay_ref(state->overlays[next->overlay_count]);
        TRY(column_overlay_open(&artifact, fixture->schema, layer, state->entry.rows,
                                &next->overlays[next->overlay_count], &error));
        column->overlay_count = ++next->overlay_count;
    }
    *out = TAKE(next);
    return VARVE_OK;
}

static void replace_layers(struct stack *stack, const struct fixture *fixture, struct layer layer,
                           struct draft *draft, uint32_t replaced)
{
    AUTO(mapping) *mapped = NULL;
    struct heap_file file = {0};
    if (draft->ref.file != 0) {
        EXPECT_OK(
            mapping_open(&fixture->volume.directory, artifact_file(&draft->ref), &mapped, &error));
        draft_keep(draft);
    } else {
        file = heap_file_of(buffer_contents(&draft->bytes));
        BUFFER_PUSH(&stack->files, file);
    }
    EXPECT(file.mapping || mapped, "the layer is nowhere");
    layer.ref = draft->ref;
    AUTO(segment_state) *before = TAKE(stack->state);
    EXPECT_OK(state_with_layer(before, fixture, file.mapping ? file.mapping : mapped, &layer,
                               replaced, &stack->state));
}

void stack_add(struct stack *stack, const struct fixture *fixture, const struct layer *layer,
               struct draft *draft)
{
    if (layer->rows > 0)
        replace_layers(stack, fixture, *layer, draft, 0);
}

static void update_row(struct stack *stack, struct fixture *fixture, uint32_t row, bool has_value,
                       struct overlay_writer *writer)
{
    uint32_t serial = fixture_add_sample(fixture, has_value);
    BUFFER_ITEMS(&stack->specimen.serials, uint32_t)[row] = serial;
    bitmap_set(stack->updated, row);
    struct cursor in = cursor_over(buffer_contents(&fixture_sample(fixture, serial)->expected));
    while (cursor_left(&in) > 0)
        column_writer_add(&writer->values,
                          column_value_from(writer->values.kind, cursor_sized(&in)));
    EXPECT_OK(overlay_writer_end_row(writer, row, &error));
}

void stack_update(struct stack *stack, struct fixture *fixture, struct update update)
{
    SCOPED(overlay_writer) writer;
    overlay_writer_start(&writer, &fixture->volume, fixture->field, stack->state->entry.rows);
    for (uint32_t row = update.first; row < update.end; row++)
        if (row == update.first || random_below(100) < update.percent)
            update_row(stack, fixture, row, random_below(100) >= update.unset_percent, &writer);
    struct layer layer;
    SCOPED(draft) draft = {0};
    EXPECT_OK(overlay_writer_finish(&writer, &layer, &draft, &error));
    stack_add(stack, fixture, &layer, &draft);
}

struct fold fold_of(const struct segment_state *state, const struct fixture *fixture,
                    uint32_t count)
{
    uint32_t layers = (state->columns->folded != NULL) + state->overlay_count;
    return (struct fold){
        .first = count == TO_COLUMN ? 0 : layers - count,
        .count = count == TO_COLUMN ? layers : count,
        .layer = {.kind = count == TO_COLUMN ? ARTIFACT_COLUMN : ARTIFACT_COLUMN_OVERLAY,
                  .rows = state->entry.rows,
                  .field = fixture->field->number},
    };
}

void stack_fold(struct stack *stack, struct fixture *fixture, uint32_t count)
{
    SCOPED(fold) fold = fold_of(stack->state, fixture, count);
    EXPECT_OK(column_fold_run(&fold, stack->state, &fixture->volume, &error));
    replace_layers(stack, fixture, fold.layer, &fold.draft, count);
}

varve_status verify_layers(const struct segment_state *state)
{
    if (state->columns->folded)
        TRY(segment_verify(state->columns->folded, NULL, &error));
    for (uint32_t i = 0; i < state->overlay_count; i++)
        TRY(column_overlay_verify(state->overlays[i], &error));
    return VARVE_OK;
}

static void check_reading(const struct stack *stack, const struct fixture *fixture,
                          const struct reading *reading)
{
    struct column_source source = stack_source(stack, fixture);
    SCOPED(decoded) decoded = {0};
    EXPECT(read_column(reading, &source, &decoded) == VARVE_OK, "%s: %s: %s", fixture->name,
           reading->name, error.message);
    for (uint32_t row = 0; row < source.rows; row++) {
        const struct sample *sample = specimen_sample(&stack->specimen, fixture, row);
        EXPECT(
            bytes_equal(buffer_contents(&decoded.values[row]), buffer_contents(&sample->expected)),
            "%s: under %u overlays, %s gets row %u wrong", fixture->name, source.overlay_count,
            reading->name, row);
    }
}

static void check_updated_rows(const struct stack *stack, const struct fixture *fixture)
{
    struct column_source source = stack_source(stack, fixture);
    AUTO_FREE uint64_t *marked = calloc(bitmap_words(source.rows), sizeof *marked);
    EXPECT(marked, "out of memory");
    EXPECT_OK(column_source_mark_rows(&source, true, marked, &error));
    for (uint32_t row = 0; row < source.rows; row++)
        EXPECT(bitmap_get(marked, row) == bitmap_get(stack->updated, row) &&
                   column_source_is_updated(&source, row) == bitmap_get(stack->updated, row),
               "%s: wrong about whether row %u was updated", fixture->name, row);
}

/* With no overlay above it, a folded column is a segment like any other. */
static void check_folded(const struct stack *stack, const struct fixture *fixture)
{
    struct specimen folded = {.serials = stack->specimen.serials,
                              .segment = stack->state->columns->folded};
    specimen_check(&folded, fixture, NULL);
    SCOPED(decoded) updated = {0};
    decoded_start(&updated, folded.segment->rows);
    EXPECT_OK(updated_subject.decode(stack_source(stack, fixture).updated, NULL, &updated, &error));
    for (uint32_t row = 0; row < updated.rows; row++)
        EXPECT((updated.values[row].size > 0) == bitmap_get(stack->updated, row),
               "%s: the bitmap is wrong about row %u", fixture->name, row);
}

void stack_check(const struct stack *stack, const struct fixture *fixture)
{
    EXPECT(verify_layers(stack->state) == VARVE_OK, "%s: %s", fixture->name, error.message);
    for (size_t i = 0; i < READING_COUNT; i++)
        check_reading(stack, fixture, &readings[i]);
    check_updated_rows(stack, fixture);
    if (stack->state->columns->folded && stack->state->overlay_count == 0)
        check_folded(stack, fixture);
}
