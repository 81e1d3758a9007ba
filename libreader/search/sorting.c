/* Most rows lose on the first field alone. So once the sorter is full, its last row's value becomes
 * a filter, which grows stricter as the search goes on. Where many rows match, that filter leads,
 * and takes the windows with the best values first: the result is then soon settled, even if the
 * column is in the very opposite order. */
#include "libreader/search/sorting.h"

#include "io/base/key_sort.h"
#include "libreader/match/column_scan.h"
#include "libreader/match/constant.h"
#include "libreader/search/scan.h"

/* With fewer rivals in a window, the probe that scores them may as well find which match. */
#define FEWEST_NARROWED 16
#define WINDOWS_FROM_ONE_IN 32

struct sorting {
    struct sorter *sorter;
    struct pass pass;
    const struct sort_field *first;
    /* It matches the rows that pass `test`; NULL if the sort is by score first. */
    struct matcher *rivals;
    struct column_test test;
};

/* Sets the test for the rows from `from` on. False if it can tell nothing yet. */
static bool update_test(struct sorting *sorting, uint32_t from)
{
    const struct sorted_row *last = sorter_last(sorting->sorter);
    if (!sorting->rivals || !last || last->keys->is_missing)
        return false;
    bool tie_may_win = sorting->sorter->field_count > 1 ||
                       (last->segment == sorting->pass.context.segment_number && from < last->row);
    *(sorting->first->is_descending ? &sorting->test.lower : &sorting->test.upper) =
        (struct column_bound){true, tie_may_win, last->keys->value};
    return true;
}

/* Rows that cannot be picked are left for the sorter to judge. */
static varve_status offer_numbers(struct sorting *sorting, const struct matches *matches,
                                  varve_error *err)
{
    struct sorter *sorter = sorting->sorter;
    struct picked picked;
    column_cursor_pick(sorting->first->cursor, matches->rows, matches->count, &picked);
    uint64_t flip = sorter_flip(sorter);
    uint64_t limit = sorter_last(sorter) ? sorter_last(sorter)->prefix : UINT64_MAX;
    for (uint32_t i = 0; i < picked.other_count; i++)
        picked.numbers[picked.others[i]] = flip;
    for (uint32_t i = 0, other = 0; i < matches->count; i++) {
        if ((picked.numbers[i] ^ flip) > limit)
            continue;
        bool is_other = other < picked.other_count && picked.others[other] == i;
        other += is_other;
        if (matches->scores[i] >= 0)
            TRY(sorter_offer(sorter, sorting->pass.context.segment_number, matches->rows[i],
                             matches->scores[i], is_other ? NULL : &picked.numbers[i], err));
        limit = sorter_last(sorter) ? sorter_last(sorter)->prefix : UINT64_MAX;
    }
    return VARVE_OK;
}

static varve_status offer_list(void *context, const struct matches *matches, varve_error *err)
{
    struct sorting *sorting = context;
    if (sorting->first->field && field_column(sorting->first->field) == COLUMN_NUMBERS)
        return offer_numbers(sorting, matches, err);
    for (uint32_t done = 0; done < matches->count; done += PROBE_ROWS) {
        const uint32_t *rows = matches->rows + done;
        uint32_t count = LESSER(matches->count - done, PROBE_ROWS);
        float verdicts[PROBE_ROWS];
        bool filters = update_test(sorting, rows[0]);
        if (filters)
            sorting->rivals->ops->probe(sorting->rivals, rows, count, verdicts);
        for (uint32_t i = 0; i < count; i++)
            if (!filters || verdicts[i] >= 0)
                TRY(sorter_offer(sorting->sorter, sorting->pass.context.segment_number, rows[i],
                                 matches->scores[done + i], NULL, err));
    }
    return VARVE_OK;
}

static varve_status offer_window(struct sorting *sorting, uint32_t window, bool filters,
                                 varve_error *err)
{
    struct pass *pass = &sorting->pass;
    uint32_t start = window * WINDOW_ROWS;
    struct span span = {start, LESSER(start + WINDOW_ROWS, pass->context.rows)};
    uint64_t bits[WINDOW_WORDS];
    window_from_bitmap(bits, pass->context.allowed, window, pass->context.rows);
    if (filters)
        matcher_narrow(sorting->rivals, span, true, bits);
    if (window_count(bits) >= FEWEST_NARROWED)
        matcher_narrow(pass->matcher, span, true, bits);
    uint32_t rows[PROBE_ROWS];
    float scores[PROBE_ROWS];
    for (uint32_t place = 0; place < WINDOW_ROWS;) {
        struct matches some = {rows, scores, 0};
        place = gather_rows(bits, place, WINDOW_ROWS, &some);
        for (uint32_t i = 0; i < some.count; i++)
            rows[i] += start;
        if (some.count > 0)
            pass_probe(pass, rows, some.count, scores);
        TRY(offer_numbers(sorting, &some, err));
    }
    return VARVE_OK;
}

/* Roughly the best first, by the logarithm of their distance from it, and otherwise in order. */
static void order_windows(const uint64_t *floors, uint32_t count, uint64_t *keys)
{
    uint64_t best = UINT64_MAX;
    for (uint32_t window = 0; window < count; window++)
        best = LESSER(best, floors[window]);
    for (uint32_t window = 0; window < count; window++)
        keys[window] = key_of(bit_width(floors[window] - best), window);
    sort_by_upper_half(keys, keys + count, count);
}

static varve_status offer_best_windows(struct sorting *sorting, varve_error *err)
{
    struct match_context *context = &sorting->pass.context;
    uint32_t count = (uint32_t)divide_up(context->rows, WINDOW_ROWS);
    uint64_t *floors = ARENA_ARRAY(context->arena, uint64_t, 3 * (size_t)count);
    if (!floors)
        return fail_memory(err);
    uint64_t *keys = floors + count;
    column_cursor_find_floors(sorting->first->cursor, sorter_flip(sorting->sorter), floors);
    order_windows(floors, count, keys);
    for (uint32_t i = 0; i < count && !match_failed(context); i++) {
        uint32_t window = (uint32_t)keys[i];
        bool filters = update_test(sorting, window * WINDOW_ROWS);
        if ((!filters || floors[window] <= sorter_last(sorting->sorter)->prefix) &&
            !match_must_end(context))
            TRY(offer_window(sorting, window, filters, err));
    }
    return error_copy(err, &sorting->pass.error);
}

varve_status sort_segment(struct sorter *sorter, const struct plan *plan, uint32_t segment,
                          varve_error *err)
{
    struct sorting sorting;
    struct pass *pass = &sorting.pass;
    TRY(pass_start(pass, plan, segment, err));
    pass_open_query(pass, plan, true);
    if (!pass->matcher)
        return error_copy(err, &pass->error);
    TRY(sorter_enter(sorter, pass, err));
    const struct sort_field *first = sorter->fields;
    sorting.sorter = sorter;
    sorting.first = first;
    sorting.test = (struct column_test){0};
    sorting.rivals =
        first->field ? column_scan_new(&pass->context, first->cursor, &sorting.test, 0) : NULL;
    if (sorting.rivals && field_has_one_number(first->field) &&
        (uint64_t)pass->matcher->cost * WINDOWS_FROM_ONE_IN >= pass->context.rows)
        TRY(offer_best_windows(&sorting, err));
    else
        TRY(scan_lists(pass, true, offer_list, &sorting, err));
    return sorter_check(sorter, err);
}
