#include "libreader/search/notes.h"

#include "libreader/query/suggest.h"
#include "libreader/search/fetch.h"
#include "libreader/view/columns.h"

#define MOST_NAMES_LISTED 6
/* Mostly within one stored block. */
#define ROWS_SAMPLED 16

struct names {
    const struct schema *schema;
    unsigned count;
    struct buffer text;
};

static void names_clear(struct names *names)
{
    buffer_clear(&names->text);
}

static void add_name(struct names *names, struct bytes name)
{
    struct quoted quoted = quote(name);
    struct bytes listed = buffer_contents(&names->text);
    if (names->count > MOST_NAMES_LISTED ||
        memmem(listed.data, listed.size, quoted.text, strlen(quoted.text)))
        return;
    buffer_printf(&names->text, "%s%s", names->count > 0 ? ", " : "",
                  names->count < MOST_NAMES_LISTED ? quoted.text : "and more");
    names->count++;
}

static varve_status add_note(varve_results *results, const char *text, varve_error *err)
{
    const char *note = (const char *)arena_copy(&results->arena, bytes_of(text)).data;
    if (!note)
        return fail_memory(err);
    results->notes[results->note_count++] = note;
    return VARVE_OK;
}

/* `format` takes the list as %.*s. */
static varve_status note_names(varve_results *results, const char *format,
                               const struct names *names, varve_error *err)
{
    varve_error line;
    TRY(buffer_check(&names->text, err));
    if (names->count == 0)
        return VARVE_OK;
    error_set(&line, VARVE_OK, format, (int)names->text.size, (const char *)names->text.data);
    return add_note(results, line.message, err);
}

static varve_status note_field_syntax(const struct plan *plan, varve_results *results,
                                      varve_error *err)
{
    const char *text = plan->request.text;
    const char *colon = strchr(text, ':');
    if (!colon || colon[1] == ':')
        return VARVE_OK;
    const char *start = colon;
    while (start > text && !strchr(" \t\"(+-", start[-1]))
        start--;
    struct bytes name = bytes_at(start, (size_t)(colon - start));
    const struct field *field = nearest_field(plan->view->schema, name);
    if (!field)
        return VARVE_OK;
    varve_error line;
    error_set(&line, VARVE_OK,
              "search-box text names no fields, so %s was sought as a word; a query or a filter "
              "can name the field %s",
              QUOTED(name), QUOTED(field->name));
    return add_note(results, line.message, err);
}

static void list_added_fields(const struct query *query, struct names *names)
{
    if (query->field && query->field->was_added && query->occur != OCCUR_MUST_NOT)
        add_name(names, query->field->name);
    for (const struct query *child = query->first_child; child; child = child->next)
        list_added_fields(child, names);
}

/* Whether the dictionaries alone show that it cannot match. */
static bool is_unknown(const struct query *query, uint32_t segment_count)
{
    for (uint32_t i = 0; i < query->term_count && query->terms[i].found; i++) {
        uint32_t segment = 0;
        while (segment < segment_count && query->terms[i].found[segment].rows == 0)
            segment++;
        if (segment == segment_count)
            return true;
    }
    bool all_are_unknown = query->kind == QUERY_BOOLEAN || query->kind == QUERY_TIERS;
    for (const struct query *child = query->first_child; child; child = child->next) {
        bool is_so = child->occur == OCCUR_MUST_NOT || is_unknown(child, segment_count);
        if (is_so && child->occur == OCCUR_MUST)
            return true;
        all_are_unknown &= is_so;
    }
    return query->kind == QUERY_VARIANTS ? query->likely_rows == 0 : all_are_unknown;
}

static varve_status note_columns(const struct plan *plan, varve_results *results, varve_error *err)
{
    const struct schema *schema = plan->view->schema;
    SCOPED(names) names = {0};
    /* Nearly every schema has a keyword for its key, so that is named only if the text could be
     * one. */
    bool may_be_code = plan->request.text && strpbrk(plan->request.text, "0123456789");
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++)
        if (field->type == FIELD_KEYWORD && field->number != schema->content_hash &&
            (field->number != schema->key || may_be_code))
            add_name(&names, field->name);
    return note_names(results, "words reach only text fields; a filter can match the keywords %.*s",
                      &names, err);
}

static varve_status list_if_unindexed(void *context, const struct scalar *scalar, varve_error *err)
{
    struct names *names = context;
    const struct field *field = schema_find(names->schema, scalar->name);
    (void)err;
    if (scalar->item.tag == DOCUMENT_STRING && (!field || field->type == FIELD_JSON))
        add_name(names, scalar->name);
    return VARVE_OK;
}

/* The newest documents are the likeliest to have members that the schema does not know. */
static varve_status note_members(const struct plan *plan, varve_results *results, varve_error *err)
{
    const struct view *view = plan->view;
    SCOPED(names) names = {.schema = view->schema};
    unsigned left = ROWS_SAMPLED;
    for (uint32_t segment = view->segment_count; left > 0 && segment-- > 0;) {
        struct segment_state *state = view->segments[segment];
        const uint64_t *visible = NULL;
        TRY(segment_state_visible_rows(state, &visible, err));
        for (uint32_t row = 0; left > 0 && row < state->entry.rows; row++) {
            if (visible && !bitmap_get(visible, row))
                continue;
            left--;
            TRY(fetch_scalars(&plan->scratch->documents, state, row, list_if_unindexed, &names,
                              err));
        }
    }
    return note_names(results,
                      "these members are stored, but not indexed: %.*s; `varve schema --add` makes "
                      "fields of them",
                      &names, err);
}

varve_status note_causes(const struct plan *plan, varve_results *results, varve_error *err)
{
    const varve_request *request = &plan->request;
    if (!plan->scored)
        return VARVE_OK;
    SCOPED(names) added = {0};
    list_added_fields(plan->scored, &added);
    TRY(note_names(results,
                   "documents that are older than these fields are not indexed for them until they "
                   "are upserted again: %.*s",
                   &added, err));
    if (request->text)
        TRY(note_field_syntax(plan, results, err));
    if (plan->view->live_rows == 0 || !is_unknown(plan->scored, plan->view->segment_count))
        return VARVE_OK;
    TRY(note_columns(plan, results, err));
    bool may_read =
        !request->filter && !request->filter_tree && (!request->fields || *request->fields);
    return may_read ? note_members(plan, results, err) : VARVE_OK;
}

varve_status note_few_candidates(uint32_t candidates, varve_results *results, varve_error *err)
{
    varve_error line;
    error_set(&line, VARVE_OK,
              "only the best %" PRIu32
              " of each branch were fused; for more hits, raise \"candidates\"",
              candidates);
    return add_note(results, line.message, err);
}

varve_status note_unscored_text(varve_results *results, varve_error *err)
{
    return add_note(results,
                    "the text scores nothing, so it had no part in the fusion; to keep documents "
                    "out, use a filter",
                    err);
}
