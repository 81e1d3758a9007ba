#include "libreader/search/summaries.h"

#include "libreader/query/columns.h"

#define DEFAULT_FACET_LIMIT 10
#define MOST_JOINED_ROWS 2048

static varve_status count_names(const char *const *names, const char *what, size_t *count,
                                varve_error *err)
{
    for (*count = 0; names && names[*count]; ++*count) {
        if (*count == MAX_SUMMARY_FIELDS)
            return fail(err, VARVE_LIMIT, "%s: there are more than the limit of %d fields", what,
                        MAX_SUMMARY_FIELDS);
        for (size_t i = 0; i < *count; i++)
            if (strcmp(names[i], names[*count]) == 0)
                return fail(err, VARVE_INVALID, "%s: field %s is given twice", what,
                            QUOTED(bytes_of(names[i])));
    }
    return VARVE_OK;
}

static varve_status find_field(const struct plan *plan, const char *name, const char *what,
                               const struct field **field, varve_error *err)
{
    varve_error cause;
    if (find_column(plan->view->schema, bytes_of(name), field, &cause) != VARVE_OK)
        return fail(err, VARVE_INVALID, "%s: %s", what, cause.message);
    return VARVE_OK;
}

varve_status summaries_open(struct summaries *summaries, const struct plan *plan, varve_error *err)
{
    const varve_request *request = &plan->request;
    if (!request->facets && !request->stats && !request->count)
        return VARVE_OK;
    size_t facet_count = 0;
    size_t stats_count = 0;
    TRY(count_names(request->facets, "facets", &facet_count, err));
    TRY(count_names(request->stats, "stats", &stats_count, err));
    struct facet *facets = arena_zeroed(&plan->scratch->query_arena, facet_count * sizeof *facets);
    struct stats *stats = arena_zeroed(&plan->scratch->query_arena, stats_count * sizeof *stats);
    bool *is_added = arena_zeroed(&plan->scratch->query_arena, plan->view->segment_count);
    if (!facets || !stats || !is_added)
        return fail_memory(err);
    *summaries = (struct summaries){0, facets, facet_count, stats, stats_count, is_added};
    for (size_t i = 0; request->facets && i < facet_count; i++) {
        /* Nobody who chooses values can know it. */
        facets[i].seed = plan->view->manifest.ref.checksum;
        TRY(find_field(plan, request->facets[i], "facets", &facets[i].field, err));
    }
    for (size_t i = 0; request->stats && i < stats_count; i++)
        TRY(find_field(plan, request->stats[i], "stats", &stats[i].field, err));
    return VARVE_OK;
}

varve_status summaries_visit(void *context, const struct matches *matches, varve_error *err)
{
    struct summaries *summaries = context;
    summaries->total += matches->count;
    for (size_t i = 0; i < summaries->facet_count; i++)
        TRY(facet_visit(&summaries->facets[i], matches, err));
    return VARVE_OK;
}

/* Stats read whole windows, and any facets then get their lists from those. */
static varve_status visit_span(void *context, struct span span, const uint64_t *bits,
                               varve_error *err)
{
    struct summaries *summaries = context;
    for (uint32_t from = span.from; from < span.until; from += WINDOW_ROWS, bits += WINDOW_WORDS) {
        uint32_t rows[WINDOW_ROWS + KERNEL_WRITE_SLACK];
        struct matches matches = {rows, NULL, window_count(bits)};
        if (matches.count == 0)
            continue;
        for (size_t i = 0; i < summaries->stats_count; i++)
            TRY(stats_visit(&summaries->stats[i], from / WINDOW_ROWS, bits, err));
        if (summaries->facet_count > 0)
            kernels->list_bits(bits, WINDOW_WORDS, from, rows);
        TRY(summaries_visit(summaries, &matches, err));
    }
    return VARVE_OK;
}

varve_status summaries_enter(struct summaries *summaries, const struct pass *pass, varve_error *err)
{
    summaries->is_added[pass->context.segment_number] = true;
    for (size_t i = 0; i < summaries->facet_count; i++)
        TRY(facet_enter(&summaries->facets[i], pass, err));
    for (size_t i = 0; i < summaries->stats_count; i++)
        TRY(pass_open_column(pass, summaries->stats[i].field, &summaries->stats[i].cursor, err));
    return VARVE_OK;
}

varve_status summaries_leave(struct summaries *summaries, varve_error *err)
{
    for (size_t i = 0; i < summaries->facet_count; i++)
        TRY(facet_leave(&summaries->facets[i], err));
    return VARVE_OK;
}

bool summaries_would_join(const struct summaries *summaries, const struct pass *pass)
{
    return summaries->is_added && summaries->stats_count == 0 && pass->matcher &&
           !pass->context.order && pass->matcher->cost <= MOST_JOINED_ROWS;
}

static bool can_subtract(const struct summaries *summaries, const struct pass *pass)
{
    const struct manifest_segment *entry = &pass->context.state->entry;
    for (size_t i = 0; i < summaries->facet_count; i++)
        if (!facet_knows_totals(&summaries->facets[i]))
            return false;
    return summaries->stats_count == 0 && entry->deleted_rows <= entry->rows / 2;
}

/* When everything matches, it is quicker to begin with the totals, and visit the hidden rows. */
static varve_status subtract_hidden(struct summaries *summaries, const struct plan *plan,
                                    struct pass *pass, varve_error *err)
{
    for (size_t i = 0; i < summaries->facet_count; i++)
        TRY(facet_add_totals(&summaries->facets[i], &plan->scratch->query_arena, err));
    uint64_t total = summaries->total + pass->context.rows;
    summaries->total = 0;
    const uint64_t *allowed = pass->context.allowed;
    for (uint32_t from = 0; allowed && from < pass->context.rows; from += WINDOW_ROWS) {
        TRY(deadline_check(&plan->deadline, err));
        uint64_t hidden[WINDOW_WORDS];
        window_from_bitmap(hidden, NULL, from / WINDOW_ROWS, pass->context.rows);
        struct span span = {from, LESSER(from + WINDOW_ROWS, pass->context.rows)};
        for (size_t i = 0; i < span_words(span); i++)
            hidden[i] &= ~allowed[from / 64 + i];
        TRY(visit_span(summaries, span, hidden, err));
    }
    summaries->total = total - summaries->total;
    return VARVE_OK;
}

static varve_status read_columns(struct summaries *summaries, const struct plan *plan,
                                 struct pass *pass, varve_error *err)
{
    TRY(summaries_enter(summaries, pass, err));
    if (plan->unscored->kind == QUERY_ALL && can_subtract(summaries, pass))
        TRY(subtract_hidden(summaries, plan, pass, err));
    else if (summaries->stats_count > 0)
        TRY(scan_spans(pass, visit_span, summaries, err));
    else
        TRY(scan_lists(pass, false, summaries_visit, summaries, err));
    return summaries_leave(summaries, err);
}

static varve_status add_segment(struct summaries *summaries, const struct plan *plan,
                                uint32_t segment, varve_error *err)
{
    struct pass pass;
    TRY(pass_start(&pass, plan, segment, err));
    const struct query *query = plan->unscored;
    /* A bare count need not know which rows match. */
    bool is_bare = !summaries_read_columns(summaries) && !pass.context.allowed;
    if (is_bare && query->kind == QUERY_TERM && !query_matches_chunks(query)) {
        summaries->total += query->terms[0].found[segment].rows;
        return VARVE_OK;
    }
    if (is_bare && query->kind == QUERY_ALL) {
        summaries->total += pass.context.rows;
        return VARVE_OK;
    }
    if (is_bare && plan->scored)
        pass_choose_order(&pass, plan);
    pass_open_query(&pass, plan, false);
    if (pass.matcher && summaries_read_columns(summaries))
        return read_columns(summaries, plan, &pass, err);
    return scan_count(&pass, &summaries->total, err);
}

varve_status summaries_add_rest(struct summaries *summaries, const struct plan *plan,
                                varve_error *err)
{
    for (uint32_t segment = 0; summaries->is_added && segment < plan->view->segment_count;
         segment++)
        if (plan->unscored && !summaries->is_added[segment])
            TRY(add_segment(summaries, plan, segment, err));
    return VARVE_OK;
}

/* Copies texts into the results' arena, and remembers a failure. */
struct copier {
    struct arena *arena;
    struct buffer text;
};

static void copier_clear(struct copier *copier)
{
    buffer_clear(&copier->text);
}

static void *allocate(struct copier *copier, size_t size)
{
    void *memory = arena_alloc(copier->arena, size);
    copier->text.failed |= !memory;
    return memory;
}

/* Takes what has been written to `text`. */
static const char *take_text(struct copier *copier)
{
    const char *copy = (const char *)arena_copy(copier->arena, buffer_contents(&copier->text)).data;
    copier->text.failed |= !copy;
    copier->text.size = 0;
    return copy;
}

static const char *copy_name(struct copier *copier, const struct field *field)
{
    buffer_bytes(&copier->text, field->name);
    return take_text(copier);
}

static const char *copy_value(struct copier *copier, const struct field *field,
                              struct column_value value)
{
    column_value_write_json(field, value, &copier->text);
    return take_text(copier);
}

static struct facet_result copy_facet(struct copier *copier, const struct facet *facet)
{
    struct facet_result result = {copy_name(copier, facet->field), NULL,
                                  BUFFER_COUNT(&facet->entries, struct facet_entry)};
    result.values = allocate(copier, result.count * sizeof *result.values);
    for (size_t i = 0; result.values && i < result.count; i++) {
        const struct facet_entry *entry = &BUFFER_ITEMS(&facet->entries, struct facet_entry)[i];
        result.values[i] =
            (varve_facet_value){copy_value(copier, facet->field, entry->value), entry->count};
    }
    return result;
}

static struct stats_result copy_stats(struct copier *copier, const struct stats *stats)
{
    struct stats_result result = {copy_name(copier, stats->field),
                                  {stats->count, "null", "null", NULL}};
    if (stats->count > 0) {
        result.stats.min = copy_value(copier, stats->field, stats->least);
        result.stats.max = copy_value(copier, stats->field, stats->greatest);
    }
    stats_write_sum(stats, &copier->text);
    result.stats.sum = take_text(copier);
    return result;
}

varve_status summaries_finish(struct summaries *summaries, uint32_t facet_limit,
                              varve_results *results, varve_error *err)
{
    if (!summaries_read_columns(summaries))
        return VARVE_OK;
    SCOPED(copier) copier = {.arena = &results->arena};
    results->facets = allocate(&copier, summaries->facet_count * sizeof *results->facets);
    results->stats = allocate(&copier, summaries->stats_count * sizeof *results->stats);
    for (size_t i = 0; results->facets && i < summaries->facet_count; i++) {
        facet_finish(&summaries->facets[i], facet_limit > 0 ? facet_limit : DEFAULT_FACET_LIMIT);
        results->facets[results->facet_count++] = copy_facet(&copier, &summaries->facets[i]);
    }
    for (size_t i = 0; results->stats && i < summaries->stats_count; i++)
        results->stats[results->stats_count++] = copy_stats(&copier, &summaries->stats[i]);
    return buffer_check(&copier.text, err);
}

void summaries_clear(struct summaries *summaries)
{
    for (size_t i = 0; i < summaries->facet_count; i++)
        facet_clear(&summaries->facets[i]);
}
