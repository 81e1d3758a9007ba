#include "daemon/staging/outcome.h"

#include "io/json/write.h"

#define REJECTIONS(outcome) BUFFER_ITEMS(&(outcome)->rejections, struct rejected_operation)

varve_status outcome_add_rejection(struct outcome *outcome, enum rejection code,
                                   const char *message, varve_error *err)
{
    struct rejected_operation rejected = {outcome->accepted + outcome->rejected++, code, NULL};
    rejected.message =
        buffer_reserve(&outcome->rejections, sizeof rejected) ? strdup(message) : NULL;
    if (!rejected.message)
        return fail_memory(err);
    BUFFER_PUSH(&outcome->rejections, rejected);
    return VARVE_OK;
}

void outcome_trim(struct outcome *outcome, size_t count)
{
    for (; outcome_listed(outcome) > count;
         outcome->rejections.size -= sizeof(struct rejected_operation))
        free(REJECTIONS(outcome)[outcome_listed(outcome) - 1].message);
}

void outcome_clear(struct outcome *outcome)
{
    outcome_trim(outcome, 0);
    buffer_clear(&outcome->rejections);
    *outcome = (struct outcome){0};
}

void outcome_write_errors(const struct outcome *outcome, size_t first, struct buffer *out)
{
    buffer_text(out, ",\"errors\":[");
    for (size_t i = first; i < outcome_listed(outcome); i++) {
        const struct rejected_operation *rejected = &REJECTIONS(outcome)[i];
        json_write_comma(out);
        buffer_u8(out, '{');
        json_write_number_member(out, "index", rejected->index);
        json_write_text_member(out, "code", rejection_name(rejected->code));
        json_write_text_member(out, "error", rejected->message);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
}

void outcome_write_result(const struct outcome *outcome, bool is_committed, uint64_t generation,
                          struct buffer *out)
{
    json_write_name(out, bytes_of("result"));
    buffer_u8(out, '{');
    json_write_bool_member(out, "committed", is_committed);
    json_write_number_member(out, "generation", generation);
    json_write_number_member(out, "accepted", outcome->accepted);
    json_write_number_member(out, "unchanged", outcome->unchanged);
    json_write_number_member(out, "rejected", outcome->rejected);
    json_write_number_member(out, "matched", outcome->matched);
    json_write_number_member(out, "pruned", outcome->pruned);
    json_write_bool_member(out, "skipped", outcome->is_skipped);
    outcome_write_errors(outcome, 0, out);
    buffer_u8(out, '}');
}
