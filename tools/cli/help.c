#include "tools/cli/help.h"

#include <stdio.h>

#include "tools/cli/print.h"

#define SUMMARY_COLUMN 30

static void end_row(struct buffer *out, size_t start, const char *summary)
{
    int padding = SUMMARY_COLUMN - (int)(out->size - start);
    buffer_text(out, padding > 0 ? "" : "\n");
    buffer_printf(out, "%*s%s\n", padding > 0 ? padding : SUMMARY_COLUMN, "", summary);
}

static void write_options(struct buffer *out, uint64_t options)
{
    buffer_text(out, "\nOptions:\n");
    for (enum option_id id = 0; id < OPTION_IDS; id++) {
        if (!(options & OPTION_BIT(id)))
            continue;
        const struct option_spec *option = &option_specs[id];
        size_t start = out->size;
        buffer_printf(out, "  --%s", option->name);
        if (option->placeholder)
            buffer_printf(out, " %s", option->placeholder);
        end_row(out, start, option->help);
    }
}

static void write_example(struct buffer *out, const char *lines)
{
    buffer_text(out, "\nExample:\n");
    while (*lines) {
        size_t size = strcspn(lines, "\n");
        buffer_printf(out, "  %.*s\n", (int)size, lines);
        lines += size + (lines[size] == '\n');
    }
}

static void write_overview(struct buffer *out)
{
    buffer_text(out, "Usage: varve VERB INDEX ...\n"
                     "\n"
                     "Varve is a search store for data that keeps changing. INDEX is a directory.\n"
                     "Nothing needs setting up: if no daemon answers, a write starts its own.\n"
                     "\n"
                     "Verbs:\n");
    for (const struct verb *verb = verbs; verb->name; verb++) {
        size_t start = out->size;
        buffer_printf(out, "  %s %s", verb->name, verb->synopsis);
        end_row(out, start, verb->summary);
    }
    write_options(out, WITH(JSON) | WITH(HELP) | WITH(VERSION));
    write_example(out, "varve upsert indexes/books books.csv\n"
                       "varve search indexes/books red fox\n");
    buffer_text(out, "\nRun `varve VERB --help` for a verb's own options and example.\n"
                     "Exit status: 0 success, 1 failure, 2 wrong usage.\n");
}

static void write_verb(struct buffer *out, const struct verb *verb)
{
    buffer_printf(out, "Usage: varve %s %s\n\n", verb->name, verb->synopsis);
    buffer_printf(out, "%s.\n\n%s", verb->summary, verb->details);
    write_options(out, verb_options(verb));
    write_example(out, verb->example);
}

varve_status help_print(const struct verb *verb, varve_error *err)
{
    SCOPED(buffer) out = {0};
    if (verb)
        write_verb(&out, verb);
    else
        write_overview(&out);
    return print_buffer(&out, err);
}

void help_remind(const struct verb *verb)
{
    if (verb)
        fprintf(stderr, "Usage: varve %s %s\nRun `varve %s --help` for more.\n", verb->name,
                verb->synopsis, verb->name);
    else
        fputs("Usage: varve VERB INDEX ...\nRun `varve --help` for the verbs.\n", stderr);
}
