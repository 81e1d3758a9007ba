#include "tools/cli/summaries.h"

#include "tools/cli/handles.h"
#include "tools/cli/human.h"

#define INDENT 2
#define GAP_COLUMNS 2
#define LEAST_VALUE_COLUMNS 16

struct page {
    struct buffer *out;
    size_t columns;
    struct parsed value;
};

static void page_clear(struct page *page)
{
    parsed_clear(&page->value);
}

static void write_title(struct buffer *out, const char *kind, const char *field)
{
    buffer_printf(out, "%s%s ", out->size > 0 ? "\n" : "", kind);
    write_styled(out, STYLE_NAME, bytes_of(field));
    buffer_text(out, "\n");
}

/* A string loses its quotes, unless it is empty. Nothing else is parsed, so sums stay exact. */
static varve_status write_row(struct page *page, const char *label, int label_columns,
                              const char *json, varve_error *err)
{
    struct bytes text = bytes_of(json);
    if (json[0] == '"' && !bytes_are(text, "\"\"")) {
        TRY(parsed_read(&page->value, text, err));
        text = page->value.root->text;
    }
    size_t used = INDENT + (size_t)label_columns + GAP_COLUMNS;
    buffer_printf(page->out, "%*s%*s", INDENT + label_columns, label, GAP_COLUMNS, "");
    write_trimmed(page->out, text, GREATER(page->columns, used + LEAST_VALUE_COLUMNS) - used);
    buffer_text(page->out, "\n");
    return VARVE_OK;
}

static varve_status write_facet(struct page *page, const varve_results *results, size_t field,
                                varve_error *err)
{
    const varve_facet_value *entry = varve_results_facet(results, field, 0);
    if (!entry) {
        buffer_printf(page->out, "%*sno values\n", INDENT, "");
        return VARVE_OK;
    }
    /* The commonest is first, so its count is the widest. */
    int count_columns = (int)strlen(spell_number(entry->count).text);
    for (size_t i = 0; (entry = varve_results_facet(results, field, i)); i++)
        TRY(write_row(page, spell_number(entry->count).text, count_columns, entry->value, err));
    return VARVE_OK;
}

static varve_status write_stats(struct page *page, const varve_stats *stats, varve_error *err)
{
    struct spelling count = spell_number(stats->count);
    const struct {
        const char *label;
        const char *json;
    } rows[] = {
        {"count", count.text}, {"min", stats->min}, {"max", stats->max}, {"sum", stats->sum}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(rows[i].json, "null") != 0)
            TRY(write_row(page, rows[i].label, (int)strlen("count"), rows[i].json, err));
    return VARVE_OK;
}

varve_status write_summaries(struct buffer *out, const varve_request *request,
                             const varve_results *results, varve_error *err)
{
    SCOPED(page) page = {.out = out, .columns = terminal_columns(STDOUT_FILENO)};
    size_t start = out->size;
    for (size_t i = 0; request->facets && request->facets[i]; i++) {
        write_title(out, "facet", request->facets[i]);
        TRY(write_facet(&page, results, i, err));
    }
    for (size_t i = 0; request->stats && request->stats[i]; i++) {
        write_title(out, "stats", request->stats[i]);
        TRY(write_stats(&page, varve_results_stats(results, i), err));
    }
    if (out->size > start)
        buffer_text(out, "\n");
    return VARVE_OK;
}
