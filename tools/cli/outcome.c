#include "tools/cli/outcome.h"

#include <inttypes.h>

#include "io/base/printable.h"
#include "io/json/write.h"
#include "tools/cli/human.h"
#include "tools/cli/print.h"

#define LISTED_REJECTIONS 20

/* The daemon knows only that a refused record's stand-in is bad. */
static varve_rejection explained(const varve_rejection *rejection, const struct origins *origins)
{
    const struct refusal *refusal = origins_find_refusal(origins, rejection->index);
    return refusal ? (varve_rejection){rejection->index, refusal->code, refusal->message}
                   : *rejection;
}

static void list_rejections(const struct outcome *outcome, uint64_t most)
{
    uint64_t listed = 0;
    for (; listed < most; listed++) {
        const varve_rejection *rejection = varve_client_rejection(outcome->client, listed);
        if (!rejection)
            break;
        print_message("%s: %s (index %" PRIu64 ")",
                      origin_place(origins_find(outcome->origins, rejection->index)).text,
                      explained(rejection, outcome->origins).message,
                      outcome->origins->earlier + rejection->index);
    }
    if (outcome->commit->rejected > listed)
        print_message("... and %s more; --json lists them all",
                      spell_number(outcome->commit->rejected - listed).text);
}

static void write_rejection(struct buffer *out, const varve_rejection *rejection,
                            const struct origins *origins)
{
    struct origin origin = origins_find(origins, rejection->index);
    json_write_comma(out);
    buffer_text(out, "{");
    json_write_number_member(out, "index", origins->earlier + rejection->index);
    json_write_text_member(out, "code", explained(rejection, origins).code);
    json_write_text_member(out, "error", explained(rejection, origins).message);
    if (origin.file) {
        write_path_member(out, "file", origin.file);
        json_write_number_member(out, "line", origin.line);
    }
    buffer_text(out, "}");
}

static void write_result(struct buffer *out, const struct outcome *outcome)
{
    const varve_commit *commit = outcome->commit;
    buffer_text(out, "{");
    json_write_bool_member(out, "committed", commit->committed);
    json_write_number_member(out, "generation", commit->generation);
    json_write_number_member(out, "accepted", commit->accepted);
    json_write_number_member(out, "unchanged", commit->unchanged);
    json_write_number_member(out, "rejected", commit->rejected);
    json_write_number_member(out, "matched", commit->matched);
    json_write_number_member(out, "pruned", commit->pruned);
    json_write_bool_member(out, "skipped", commit->skipped);
    buffer_text(out, ",\"errors\":[");
    const varve_rejection *rejection = NULL;
    for (size_t i = 0; (rejection = varve_client_rejection(outcome->client, i)); i++)
        write_rejection(out, rejection, outcome->origins);
    buffer_text(out, "]}\n");
}

static void write_counts(struct buffer *out, const struct command *command,
                         const varve_commit *commit)
{
    const struct {
        bool is_shown;
        struct spelling count;
        const char *fate;
    } counts[] = {
        {commit->unchanged > 0, spell_number(commit->unchanged), "unchanged"},
        {commit->rejected > 0, spell_count(commit->rejected, "bad record"), "left out"},
        {commit->matched > 0 || command_has(command, OPTION_WHERE),
         spell_count(commit->matched, "document"), "matched"},
        {command_has(command, OPTION_PRUNE), spell_count(commit->pruned, "document"), "pruned"},
    };
    size_t start = out->size;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].is_shown)
            buffer_printf(out, "%s%s %s", out->size > start ? ", " : " (", counts[i].count.text,
                          counts[i].fate);
    if (out->size > start)
        buffer_text(out, ")");
}

static void write_sentence(struct buffer *out, const struct command *command,
                           const varve_commit *commit)
{
    if (commit->skipped) {
        buffer_text(out, "skipped: checkpoint ");
        printable_append(out, bytes_of(command->values[OPTION_CHECKPOINT]));
        buffer_text(out, " has been reached already");
    } else {
        buffer_printf(out, "committed %s", spell_count(commit->accepted, "operation").text);
        write_counts(out, command, commit);
    }
    buffer_printf(out, ", generation %" PRIu64 "\n", commit->generation);
}

varve_status outcome_report(struct command *command, const struct outcome *outcome,
                            varve_error *err)
{
    const varve_commit *commit = outcome->commit;
    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON))
        write_result(&out, outcome);
    else if (commit->committed)
        write_sentence(&out, command, commit);
    TRY(print_buffer(&out, err));

    /* A record that is left out of a commit must never go unmentioned. */
    list_rejections(outcome, commit->committed ? commit->rejected : LISTED_REJECTIONS);
    if (commit->rejected > 0 && command_has(command, OPTION_PRUNE))
        print_message("varve: nothing was pruned, because part of the input was rejected");
    if (commit->committed)
        return VARVE_OK;
    command->failure_shown = true;
    return fail(err, VARVE_REJECTED, "%s of %s rejected; nothing was committed",
                spell_number(commit->rejected).text,
                spell_count(outcome->origins->count, "record").text);
}
