#include "libreader/search/selection.h"

#include "libreader/search/inputs.h"
#include "libreader/search/scan.h"

static varve_status select_span(void *bitmap, struct span span, const uint64_t *bits,
                                varve_error *err)
{
    (void)err;
    memcpy((uint64_t *)bitmap + span.from / 64, bits, span_words(span) * sizeof *bits);
    return VARVE_OK;
}

varve_status select_in_segment(const struct plan *plan, uint32_t segment, struct arena *arena,
                               uint64_t **bitmap, varve_error *err)
{
    *bitmap =
        arena_zeroed(arena, round_up(plan->view->segments[segment]->entry.rows, WINDOW_ROWS) / 8);
    if (!*bitmap)
        return fail_memory(err);
    struct pass pass;
    TRY(pass_start(&pass, plan, segment, err));
    if (!plan->unscored)
        return VARVE_OK;
    pass_open_query(&pass, plan, false);
    return scan_spans(&pass, select_span, *bitmap, err);
}

varve_status select_rows(const struct view *view, const varve_request *request,
                         const struct deadline *deadline, struct scratch *scratch,
                         struct selection *selection, varve_error *err)
{
    struct plan plan;
    TRY(plan_open(&plan, view, request, deadline, scratch, err));
    if (plan.near_count > 0)
        return fail(err, VARVE_INVALID,
                    "\"near\" ranks documents, and cannot select them; search instead");
    if (selection->checks_inputs)
        TRY(check_plan_inputs(&plan, err));
    selection->bitmaps = ARENA_ARRAY(&selection->arena, uint64_t *, view->segment_count);
    if (!selection->bitmaps)
        return fail_memory(err);
    for (uint32_t number = 0; number < view->segment_count; number++)
        TRY(select_in_segment(&plan, number, &selection->arena, &selection->bitmaps[number], err));
    return VARVE_OK;
}
