#include "tools/cli/outcome.h"

#include <inttypes.h>

#include "io/base/limits.h"
#include "io/json/write.h"
#include "tools/cli/human.h"
#include "tools/cli/print.h"

#define LISTED_REJECTIONS 20

static void list_rejections(const varve_client *client, const varve_commit *commit,
                            const struct origins *origins)
{
    size_t listed = 0;
    for (; listed < LISTED_REJECTIONS; listed++) {
        const varve_rejection *rejection = varve_client_rejection(client, listed);
        if (!rejection)
            break;
        struct origin origin = origins_find(origins, rejection->index);
        if (origin.file)
            print_message("%s:%" PRIu64 ": %s", origin.file, origin.line, rejection->message);
        else if (origin.line == WHERE_LINE)
            print_message("--where: %s", rejection->message);
        else
            print_message("key %" PRIu64 ": %s", origin.line, rejection->message);
    }
    if (commit->rejected > MAX_LISTED_REJECTIONS)
        print_message("... and %s more; --json lists the first %s",
                      spell_number(commit->rejected - listed).text,
                      spell_number(MAX_LISTED_REJECTIONS).text);
    else if (commit->rejected > listed)
        print_message("... and %s more; --json lists them all",
                      spell_number(commit->rejected - listed).text);
}

static void write_rejection(struct buffer *out, const varve_rejection *rejection,
                            struct origin origin)
{
    json_write_comma(out);
    buffer_text(out, "{");
    json_write_number_member(out, "index", rejection->index);
    json_write_text_member(out, "code", rejection->code);
    json_write_text_member(out, "error", rejection->message);
    if (origin.file) {
        write_path_member(out, "file", origin.file);
        json_write_number_member(out, "line", origin.line);
    }
    buffer_text(out, "}");
}

static void write_result(struct buffer *out, const varve_client *client, const varve_commit *commit,
                         const struct origins *origins)
{
    buffer_text(out, "{");
    json_write_bool_member(out, "committed", commit->committed);
    json_write_number_member(out, "generation", commit->generation);
    json_write_number_member(out, "accepted", commit->accepted);
    json_write_number_member(out, "unchanged", commit->unchanged);
    json_write_number_member(out, "rejected", commit->rejected);
    json_write_number_member(out, "matched", commit->matched);
    json_write_bool_member(out, "skipped", false);
    buffer_text(out, ",\"errors\":[");
    const varve_rejection *rejection = NULL;
    for (size_t i = 0; (rejection = varve_client_rejection(client, i)); i++)
        write_rejection(out, rejection, origins_find(origins, rejection->index));
    buffer_text(out, "]}\n");
}

static void write_sentence(struct buffer *out, const varve_commit *commit, bool has_filter)
{
    buffer_printf(out, "committed %s", spell_count(commit->accepted, "operation").text);
    if (commit->unchanged > 0)
        buffer_printf(out, " (%s unchanged)", spell_number(commit->unchanged).text);
    if (has_filter || commit->matched > 0)
        buffer_printf(out, " (%s matched)", spell_count(commit->matched, "document").text);
    buffer_printf(out, ", generation %" PRIu64 "\n", commit->generation);
}

varve_status commit_and_report(struct command *command, varve_client *client,
                               const struct origins *origins, varve_error *err)
{
    const varve_commit *commit = NULL;
    varve_status status = varve_client_commit(client, &commit, err);
    if (status != VARVE_OK && status != VARVE_REJECTED)
        return status;

    SCOPED(buffer) out = {0};
    if (command_has(command, OPTION_JSON))
        write_result(&out, client, commit, origins);
    else if (status == VARVE_OK)
        write_sentence(&out, commit, command_has(command, OPTION_WHERE));
    TRY(print_buffer(&out, err));
    if (status == VARVE_OK)
        return VARVE_OK;

    list_rejections(client, commit, origins);
    command->failure_shown = true;
    return fail(err, VARVE_REJECTED, "%s of %s rejected; nothing was committed",
                spell_number(commit->rejected).text, spell_count(origins->count, "record").text);
}
