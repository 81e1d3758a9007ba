#include "libreader/search/inputs.h"

#include "io/base/bitmap.h"
#include "libreader/view/columns.h"

static varve_status check_field(const struct segment_state *state, const struct field *field,
                                varve_error *err)
{
    const struct segment *segment = state->segment;
    for (const struct section *section = segment->sections;
         section < segment->sections + segment->section_count; section++)
        if (section->field->number == field->number && section != segment->store)
            TRY(section_check(section, section->bytes, err));
    const struct column_stack *stack = segment_state_stack(state, field->number);
    if (stack && stack->folded)
        TRY(artifact_verify(&stack->folded->artifact, err));
    for (uint32_t i = 0; stack && i < stack->overlay_count; i++)
        TRY(artifact_verify(&stack->overlays[i]->artifact, err));
    return VARVE_OK;
}

varve_status check_soft_deletes(const struct segment_state *state, varve_error *err)
{
    return state->has_soft_deletes ? check_field(state, &state->segment->schema->soft_delete, err)
                                   : VARVE_OK;
}

static void mark_fields(const struct query *query, uint64_t *fields)
{
    if (query->field)
        bitmap_set(fields, query->field->number);
    for (const struct query *child = query->first_child; child; child = child->next)
        mark_fields(child, fields);
}

varve_status check_plan_inputs(const struct plan *plan, varve_error *err)
{
    const struct view *view = plan->view;
    uint64_t fields[MAX_FIELDS / 64] = {0};
    if (plan->unscored)
        mark_fields(plan->unscored, fields);
    for (uint32_t i = 0; i < view->segment_count; i++) {
        TRY(check_soft_deletes(view->segments[i], err));
        for (uint32_t number = 0; number < view->schema->field_count; number++)
            if (bitmap_get(fields, number))
                TRY(check_field(view->segments[i], &view->schema->fields[number], err));
    }
    return VARVE_OK;
}
