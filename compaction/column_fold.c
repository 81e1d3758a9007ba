/* Chooses which of a column's overlays to fold, and folds them. */
#include "compaction/fold.h"

#include <math.h>

#include "compaction/rewrite.h"
#include "io/format/overlay/writer.h"

/* Overlays that hold this share of a segment's rows become a dense column. docs/performance.md has
 * the measurements behind it. */
#define DENSE_FROM_PERCENT 30
/* Fewer rows than this are not worth a commit of their own, whatever share they are. */
#define FEWEST_ROWS_TO_HURRY 1024

/* A fold costs the rows that it rewrites, and gains the layers that it frees. The gain counts for
 * more than their number, since a fold that frees few is soon due again and rewrites the same rows.
 * It counts for more still in a deep stack, where that has begun to happen. */
#define GAIN_EXPONENT 1.5
#define DEEP_GAIN_EXPONENT 2.5
#define DEEP_FROM_COMMITS 512

static uint32_t rows_of(const struct column_stack *stack, uint32_t overlay)
{
    return stack->overlays[overlay]->rows.count;
}

/* How many of the newest overlays to combine. */
static uint32_t best_count(const struct column_stack *stack, uint64_t total_rows)
{
    uint32_t newest = stack->overlay_count - 1;
    uint32_t fewest = stack->overlay_count - stack->field->max_overlays + 1;
    double exponent = total_rows / rows_of(stack, newest) >= DEEP_FROM_COMMITS ? DEEP_GAIN_EXPONENT
                                                                               : GAIN_EXPONENT;
    uint32_t best = 0;
    double least_price = INFINITY;
    uint64_t rows = 0;
    for (uint32_t count = 1; count <= stack->overlay_count; count++) {
        rows += rows_of(stack, stack->overlay_count - count);
        double price = count >= fewest ? (double)rows / pow(count - 1, exponent) : INFINITY;
        if (price < least_price) {
            least_price = price;
            best = count;
        }
    }
    return best;
}

struct fold column_fold_of_newest(const struct column_stack *stack, uint32_t count)
{
    return (struct fold){
        .first = (stack->folded != NULL) + stack->overlay_count - count,
        .count = count,
        .layer = {.kind = ARTIFACT_COLUMN_OVERLAY, .field = stack->field->number},
    };
}

struct fold column_fold_to_dense(const struct segment_state *state,
                                 const struct column_stack *stack)
{
    return (struct fold){
        .count = (stack->folded != NULL) + stack->overlay_count,
        .layer = {.kind = ARTIFACT_COLUMN,
                  .rows = state->entry.rows,
                  .field = stack->field->number},
    };
}

bool column_fold_plan(const struct segment_state *state, const struct column_stack *stack,
                      struct fold *fold)
{
    /* A row counts once for each overlay that has it, as it does in the cost of reading them. */
    uint64_t rows = 0;
    for (uint32_t i = 0; i < stack->overlay_count; i++)
        rows += rows_of(stack, i);
    bool has_too_many = stack->overlay_count > stack->field->max_overlays;
    bool covers_much = rows * 100 >= (uint64_t)state->entry.rows * DENSE_FROM_PERCENT;
    if (!has_too_many && !(covers_much && rows >= FEWEST_ROWS_TO_HURRY))
        return false;

    bool is_dense = covers_much || stack->field->max_overlays == 0;
    *fold = is_dense ? column_fold_to_dense(state, stack)
                     : column_fold_of_newest(stack, best_count(stack, rows));
    return true;
}

static varve_status fold_to_column(struct fold *fold, const struct segment_state *state,
                                   const struct field *field, struct volume *volume,
                                   varve_error *err)
{
    SCOPED(rewrite) rewrite = {
        .volume = volume,
        .only_field = field,
        .budget_bytes = UINT64_MAX,
        .input_count = 1,
        .inputs = {{.segment = state->segment, .state = state}},
    };
    TRY(rewrite_run(&rewrite, err));
    fold->draft = rewrite.draft;
    rewrite.draft = (struct draft){0};
    return VARVE_OK;
}

static varve_status copy_patches(struct column_cursor *cursor, struct overlay_writer *writer,
                                 varve_error *err)
{
    for (uint32_t row = column_cursor_next_patched(cursor, 0); row != NO_MORE_ROWS;) {
        uint32_t start = row - row % WINDOW_ROWS;
        column_cursor_enter(cursor, row / WINDOW_ROWS);
        EACH_PLACE (place, cursor->patched)
            TRY(overlay_writer_copy_row(writer, start + place, column_cursor_patch(cursor, place),
                                        err));
        row = column_cursor_next_patched(cursor, start + WINDOW_ROWS);
    }
    return column_cursor_check(cursor, err);
}

static varve_status fold_to_overlay(struct fold *fold, const struct segment_state *state,
                                    const struct column_stack *stack, struct volume *volume,
                                    varve_error *err)
{
    struct column_source source = {
        .field = stack->field,
        .rows = state->entry.rows,
        .overlays = stack->overlays + stack->overlay_count - fold->count,
        .overlay_count = fold->count,
    };
    TRY(column_source_verify(&source, err));
    SCOPED(arena) arena = {0};
    struct column_cursor *cursor = column_cursor_new(&arena, &source);
    if (!cursor)
        return fail_memory(err);

    SCOPED(overlay_writer) writer;
    overlay_writer_start(&writer, volume, stack->field, source.rows);
    TRY(copy_patches(cursor, &writer, err));
    return overlay_writer_finish(&writer, &fold->layer, &fold->draft, err);
}

varve_status column_fold_run(struct fold *fold, struct segment_state *state, struct volume *volume,
                             varve_error *err)
{
    const struct column_stack *stack = segment_state_stack(state, fold->layer.field);
    if (fold->layer.kind == ARTIFACT_COLUMN)
        return fold_to_column(fold, state, stack->field, volume, err);
    return fold_to_overlay(fold, state, stack, volume, err);
}
