/* Chooses how to match a test of a column's values. A set of keys is looked up, and so are keywords
 * whose postings are few or ready to use. Anything else is scanned. */
#include "io/format/values/values.h"
#include "libreader/match/column_scan.h"
#include "libreader/match/constant.h"
#include "libreader/match/term.h"

/* With more of the rows than one in this many, scanning where it is needed beats decoding postings.
 */
#define LOOK_UP_BELOW_ONE_IN 8

static struct matcher *look_up_keys(struct match_context *context, const struct query *query,
                                    bool scored)
{
    const struct section *keys = context->segment->keys;
    struct index_id index = artifact_index(keys->artifact);
    uint64_t *bitmap = NULL;
    for (size_t i = 0; i < query->test->value_count && !match_failed(context); i++) {
        struct bytes key = query->test->values[i].string;
        struct key_match match;
        if (keys_find(keys, key, key_hash(&index, key), &match, context->error) != VARVE_OK ||
            !match.found)
            continue;
        bitmap = bitmap ? bitmap : match_new_bitmap(context);
        if (bitmap)
            bitmap_set(bitmap, match.row);
    }
    return bitmap ? constant_matcher_new(context, query, scored, bitmap, query->test->value_count)
                  : NULL;
}

/* The postings of the set's values, or NULL if a scan is the better way. Those of a common value
 * are a bitmap, which costs little to read. */
static struct term_info *find_postings(struct match_context *context,
                                       const struct column_source *source,
                                       const struct column_test *test, uint64_t *rows)
{
    if (!source->postings || !test->values)
        return NULL;
    struct term_info *found = match_allocate(context, test->value_count * sizeof *found);
    uint64_t decoded = 0;
    for (size_t i = 0; found && i < test->value_count; i++) {
        if (!value_has_postings(test->values[i].string) ||
            text_find_term(source->postings, test->values[i].string, &found[i], context->error) !=
                VARVE_OK)
            return NULL;
        *rows += found[i].rows;
        decoded += LESSER(found[i].rows, source->rows / BITMAP_FROM_ONE_IN);
    }
    return decoded <= source->rows / LOOK_UP_BELOW_ONE_IN ? found : NULL;
}

static uint64_t *mark_postings(struct match_context *context, struct column_cursor *cursor,
                               const struct column_test *test, const struct term_info *found)
{
    const struct column_source *source = &cursor->source;
    uint64_t *bitmap = match_new_bitmap(context);
    for (size_t i = 0; bitmap && i < test->value_count; i++)
        if (found[i].rows > 0 && !postings_mark_rows(&found[i], source->rows, bitmap))
            section_describe_damage(source->postings, context->error);
    for (uint32_t row = column_cursor_next_patched(cursor, 0); bitmap && row != NO_MORE_ROWS;) {
        uint32_t window = row / WINDOW_ROWS;
        column_judge_patches(cursor, test, window, bitmap + (size_t)window * WINDOW_WORDS);
        row = column_cursor_next_patched(cursor, (window + 1) * WINDOW_ROWS);
    }
    column_cursor_check(cursor, context->error);
    return bitmap;
}

struct matcher *column_matcher_new(struct match_context *context, const struct query *query,
                                   bool scored)
{
    if (query->field->number == context->segment->schema->key && query->test->values)
        return look_up_keys(context, query, scored);
    struct column_source source = segment_state_column(context->state, query->field);
    float score = scored ? query->bm25.weight : 0;
    uint64_t rows = 0;
    const struct term_info *found = find_postings(context, &source, query->test, &rows);
    if (source.overlay_count == 0 && (!source.base || (found && rows == 0)))
        return NULL;
    if (source.overlay_count == 0 && found && query->test->value_count == 1)
        return postings_matcher_new(context, source.postings, found, score);
    struct column_cursor *cursor = column_cursor_new(context->arena, &source);
    if (!cursor) {
        (void)fail_memory(context->error);
        return NULL;
    }
    if (!found)
        return column_scan_new(context, cursor, query->test, score);
    uint64_t *bitmap = mark_postings(context, cursor, query->test, found);
    return bitmap ? constant_matcher_new(context, query, scored, bitmap, rows + 1) : NULL;
}
