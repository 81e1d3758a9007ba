#include "libreader/highlight/highlight.h"

#include "libreader/highlight/marks.h"
#include "libreader/search/fetch.h"

/* A value that is no longer than this is its own snippet. */
#define SNIPPET_BYTES 240
#define LEAST_LEAD_BYTES 40
/* How far a cut may move to fall between words. */
#define CUT_SLACK_BYTES 24
#define MOST_RANGES_WEIGHED 1000

struct field_state {
    bool is_open;
    struct sought sought;
    /* The hit that `ordinal` counts in, from 1. */
    size_t hit;
    uint32_t ordinal;
};

struct highlighter {
    const struct plan *plan;
    struct arena *arena;
    struct field_state *fields;
    size_t hit;
    /* Of varve_range, for one value; and of varve_highlight, for one hit. */
    struct buffer ranges;
    struct buffer found;
};

static void highlighter_clear(struct highlighter *highlighter)
{
    for (uint32_t i = 0; highlighter->fields && i < highlighter->plan->view->schema->field_count;
         i++)
        sought_clear(&highlighter->fields[i].sought);
    buffer_clear(&highlighter->ranges);
    buffer_clear(&highlighter->found);
}

static struct bytes text_in(struct bytes text, varve_range range)
{
    return bytes_at(text.data + range.start, range.end - range.start);
}

/* Three different words say more than one word five times. */
static unsigned worth_of(struct bytes text, const varve_range *ranges, size_t count)
{
    unsigned worth = 0;
    for (size_t i = 0; i < count; i++) {
        size_t earlier = 0;
        while (earlier < i &&
               !bytes_equal(text_in(text, ranges[earlier]), text_in(text, ranges[i])))
            earlier++;
        worth += earlier < i ? 1 : SNIPPET_BYTES;
    }
    return worth;
}

/* Returns the place of the first range of the best stretch, and sets where its last ends. */
static size_t best_stretch(struct bytes text, const varve_range *ranges, size_t count, size_t *end)
{
    size_t best = 0;
    unsigned best_worth = 0;
    for (size_t first = 0, past = 0; first < count; first++) {
        past = GREATER(past, first + 1);
        while (past < count &&
               ranges[past].end - ranges[first].start <= SNIPPET_BYTES - LEAST_LEAD_BYTES)
            past++;
        unsigned worth = worth_of(text, ranges + first, past - first);
        if (worth <= best_worth)
            continue;
        best = first;
        best_worth = worth;
        *end = ranges[past - 1].end;
    }
    return best;
}

/* Moves a cut towards `limit`, to a space if one is near, and otherwise to the edge of a character.
 */
static size_t tidy_cut(struct bytes text, size_t cut, size_t limit)
{
    if (cut == 0 || cut == text.size)
        return cut;
    bool is_start = cut <= limit;
    size_t slack = LESSER(is_start ? limit - cut : cut - limit, CUT_SLACK_BYTES);
    for (size_t moved = 0; moved <= slack; moved++)
        if (text.data[is_start ? cut + moved - 1 : cut - moved] <= ' ')
            return is_start ? cut + moved : cut - moved;
    while (cut != limit && (text.data[cut] & 0xC0) == 0x80)
        cut = is_start ? cut + 1 : cut - 1;
    return cut;
}

static varve_range snippet_around(struct bytes text, varve_range marked)
{
    if (text.size <= SNIPPET_BYTES)
        return (varve_range){0, text.size};
    size_t start = marked.start - LESSER(marked.start, LEAST_LEAD_BYTES);
    start = LESSER(start, text.size - SNIPPET_BYTES);
    size_t end = start + SNIPPET_BYTES;
    return (varve_range){tidy_cut(text, start, marked.start),
                         tidy_cut(text, end, marked.end < end ? marked.end : marked.start)};
}

static varve_status add_highlight(struct highlighter *highlighter, const struct field *field,
                                  uint32_t ordinal, struct bytes text, varve_error *err)
{
    const varve_range *ranges = BUFFER_ITEMS(&highlighter->ranges, varve_range);
    size_t count = BUFFER_COUNT(&highlighter->ranges, varve_range);
    size_t end = 0;
    size_t best = best_stretch(text, ranges, LESSER(count, MOST_RANGES_WEIGHED), &end);
    varve_range snippet = snippet_around(text, (varve_range){ranges[best].start, end});
    /* If there are too many, those of the snippet are kept. */
    size_t first = 0;
    while (count - first > MAX_HIGHLIGHT_RANGES && ranges[first].end <= snippet.start)
        first++;
    count = LESSER(count - first, MAX_HIGHLIGHT_RANGES);
    varve_range *kept = ARENA_ARRAY(highlighter->arena, varve_range, count);
    varve_highlight highlight = {
        .field = (const char *)arena_copy(highlighter->arena, field->name).data,
        .ordinal = ordinal,
        .ranges = kept,
        .range_count = count,
        .snippet = (const char *)arena_copy(highlighter->arena, text_in(text, snippet)).data,
        .snippet_size = snippet.end - snippet.start,
        .snippet_start = snippet.start,
        .value_bytes = text.size,
    };
    if (!kept || !highlight.field || !highlight.snippet)
        return fail_memory(err);
    memcpy(kept, ranges + first, count * sizeof *kept);
    BUFFER_PUSH(&highlighter->found, highlight);
    return buffer_check(&highlighter->found, err);
}

static varve_status visit_value(void *context, const struct scalar *scalar, varve_error *err)
{
    struct highlighter *highlighter = context;
    const struct plan *plan = highlighter->plan;
    const struct field *field = schema_find(plan->view->schema, scalar->name);
    if (!field || field->type != FIELD_TEXT || !field->stored ||
        (scalar_is_null(scalar) && !scalar->is_item))
        return VARVE_OK;
    struct field_state *state = &highlighter->fields[field->number];
    if (!state->is_open && plan->scored)
        TRY(sought_open(&state->sought, plan->scored, field, err));
    state->is_open = true;
    state->ordinal = state->hit == highlighter->hit ? state->ordinal + 1 : 0;
    state->hit = highlighter->hit;
    if (state->sought.terms.size == 0 || scalar_is_null(scalar) ||
        BUFFER_COUNT(&highlighter->found, varve_highlight) == MAX_HIT_HIGHLIGHTS)
        return VARVE_OK;

    TRY(sought_mark(&state->sought, scalar->item.bytes, &plan->deadline, &highlighter->ranges,
                    err));
    return highlighter->ranges.size > 0
               ? add_highlight(highlighter, field, state->ordinal, scalar->item.bytes, err)
               : VARVE_OK;
}

varve_status highlight_hits(const struct plan *plan, const struct top_entry *entries,
                            size_t most_bytes, varve_results *results, varve_error *err)
{
    SCOPED(highlighter) highlighter = {.plan = plan, .arena = &results->arena};
    highlighter.fields = arena_zeroed(&plan->scratch->query_arena,
                                      plan->view->schema->field_count * sizeof *highlighter.fields);
    results->highlights = ARENA_ARRAY(&results->arena, struct hit_highlights, results->count);
    if (!highlighter.fields || !results->highlights)
        return fail_memory(err);
    for (size_t i = 0; i < results->count; i++) {
        if (results->arena.total_bytes > most_bytes)
            return fail(err, VARVE_LIMIT,
                        "the highlights take more than the limit of %zu MiB; ask for fewer hits",
                        most_bytes / MIB);
        highlighter.hit = i + 1;
        buffer_reset(&highlighter.found);
        TRY(fetch_scalars(&plan->scratch->documents, plan->view->segments[entries[i].segment],
                          entries[i].row, visit_value, &highlighter, err));
        const void *list = arena_copy(&results->arena, buffer_contents(&highlighter.found)).data;
        if (!list)
            return fail_memory(err);
        results->highlights[i] =
            (struct hit_highlights){list, BUFFER_COUNT(&highlighter.found, varve_highlight)};
    }
    return VARVE_OK;
}
