/* search: one request from the command line, and its hits for people. */
#include <inttypes.h>
#include <stdio.h>

#include "io/base/clock.h"
#include "tools/cli/handles.h"
#include "tools/cli/human.h"
#include "tools/cli/members.h"
#include "tools/cli/near.h"
#include "tools/cli/print.h"
#include "tools/cli/replies.h"
#include "tools/cli/request.h"
#include "tools/cli/summaries.h"
#include "tools/cli/verbs.h"

/* The members line up under the key, which follows the rank, a full stop and a space. */
#define AFTER_RANK_COLUMNS 2
#define LEAST_REMARK_COLUMNS 32

static void write_heading(struct buffer *out, const varve_hit *hit, uint64_t rank, int indent)
{
    buffer_printf(out, "%*" PRIu64 ". ", indent - AFTER_RANK_COLUMNS, rank);
    write_styled(out, STYLE_STRONG, bytes_at(hit->key, hit->key_size));
    write_style(out, STYLE_FAINT);
    buffer_printf(out, "  score %.4g", (double)hit->score);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}

static void write_remark(struct buffer *out, const struct buffer *line,
                         const struct members_layout *layout)
{
    out->failed |= line->failed;
    if (line->size == 0)
        return;
    size_t indent = (size_t)layout->indent;
    buffer_printf(out, "%*s", layout->indent, "");
    write_style(out, STYLE_FAINT);
    write_trimmed(out, buffer_contents(line),
                  GREATER(layout->columns, indent + LEAST_REMARK_COLUMNS) - indent);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}

/* The best come first, so a narrow terminal loses only the worst. */
static void write_chunks(struct buffer *out, const varve_results *results, size_t hit,
                         const struct members_layout *layout)
{
    SCOPED(buffer) line = {0};
    const varve_chunk *chunk = NULL;
    for (size_t i = 0; (chunk = varve_results_chunk(results, hit, i)); i++) {
        buffer_text(&line, i == 0 ? "matched " : ", ");
        buffer_printf(&line, "%s[%" PRIu32 "] %.4g", chunk->field, chunk->ordinal,
                      (double)chunk->score);
    }
    write_remark(out, &line, layout);
}

static void write_branches(struct buffer *out, const varve_results *results, size_t hit,
                           const struct members_layout *layout)
{
    SCOPED(buffer) line = {0};
    const varve_branch *branch = NULL;
    for (size_t i = 0; (branch = varve_results_branch(results, hit, i)); i++) {
        const varve_chunk *best = varve_results_branch_chunk(results, hit, i, 0);
        buffer_reset(&line);
        buffer_printf(&line, "#%" PRIu32 " by %s%s, score %.4g", branch->rank,
                      branch->field ? "near " : "text", branch->field ? branch->field : "",
                      (double)branch->score);
        if (best)
            buffer_printf(&line, ", best %s[%" PRIu32 "]", best->field, best->ordinal);
        write_remark(out, &line, layout);
    }
}

static varve_status write_hits(struct buffer *out, varve_snapshot *snapshot,
                               const varve_results *results, uint64_t offset, varve_error *err)
{
    SCOPED(parsed) schema = {0};
    TRY(parsed_read_schema(&schema, snapshot, err));
    size_t count = varve_results_count(results);
    struct members_layout layout = {
        .indent = snprintf(NULL, 0, "%" PRIu64, offset + count) + AFTER_RANK_COLUMNS,
        .columns = terminal_columns(STDOUT_FILENO),
        .key_field = json_member_text(schema.root, "key"),
        .fields = json_member(schema.root, "fields"),
        .results = results,
    };
    SCOPED(parsed) document = {0};
    for (size_t i = 0; i < count; i++) {
        const varve_hit *hit = varve_results_hit(results, i);
        write_heading(out, hit, offset + i + 1, layout.indent);
        write_branches(out, results, i, &layout);
        write_chunks(out, results, i, &layout);
        TRY(parsed_read(&document, bytes_at(hit->document, hit->document_size), err));
        layout.hit = i;
        write_members(out, document.root, &layout);
    }
    return VARVE_OK;
}

static void write_footing(struct buffer *out, const varve_request *request,
                          const varve_results *results, uint64_t generation, uint64_t took_us)
{
    size_t count = varve_results_count(results);
    write_style(out, STYLE_FAINT);
    if (request->count)
        buffer_printf(out, "%s of %s", spell_number(count).text,
                      spell_count(varve_results_total(results), "hit").text);
    else if (count == request->limit || request->offset > 0)
        /* Only a page is known, which must not pass for the total. */
        buffer_printf(out, "%s shown", spell_count(count, "hit").text);
    else
        buffer_text(out, count > 0 ? spell_count(count, "hit").text : "no hits");
    buffer_printf(out, ", generation %" PRIu64 ", %s", generation, spell_duration(took_us).text);
    write_style(out, STYLE_PLAIN);
    buffer_text(out, "\n");
}

static varve_status search_once(const struct command *command, const varve_request *request,
                                varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    AUTO(varve_results) *results = NULL;
    TRY(open_snapshot(command, &snapshot, err));
    uint64_t started_us = monotonic_us();
    TRY(varve_snapshot_search(snapshot, request, &results, err));
    uint64_t took_us = monotonic_us() - started_us;
    if (command_has(command, OPTION_JSON))
        return print_reply(results, err);

    SCOPED(buffer) out = {0};
    TRY(write_hits(&out, snapshot, results, request->offset, err));
    TRY(write_summaries(&out, request, results, err));
    write_footing(&out, request, results, varve_snapshot_generation(snapshot), took_us);
    TRY(print_buffer(&out, err));
    for (size_t i = 0; varve_results_note(results, i); i++)
        print_message("varve: %s", varve_results_note(results, i));
    return VARVE_OK;
}

varve_status check_search(const struct command *command, varve_error *err)
{
    if (command->operand_count > 0 && command_has(command, OPTION_QUERY))
        return fail(err, VARVE_INVALID, "give TEXT or --query, not both");
    if (command->operand_count > 0 && command_has(command, OPTION_REQUESTS))
        return fail(err, VARVE_INVALID, "give TEXT or --requests, not both");
    return near_check_usage(command, err);
}

varve_status run_search(struct command *command, varve_error *err)
{
    SCOPED(request_memory) memory = {0};
    varve_request request;
    TRY(request_from_command(command, &memory, &request, err));
    if (command_has(command, OPTION_REQUESTS))
        return answer_requests(command, &request, err);
    request.highlight |=
        isatty(STDOUT_FILENO) && !command_has(command, OPTION_JSON) && !request.fields;
    return search_once(command, &request, err);
}
