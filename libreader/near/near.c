#include "libreader/near/near.h"

#include "libreader/near/parts.h"
#include "libreader/search/hit_chunks.h"
#include "libreader/search/selection.h"
#include "libreader/sparse/sparse.h"

static uint32_t count_rows(const uint64_t *bitmap, uint32_t rows)
{
    uint32_t count = 0;
    for (size_t word = 0; word < bitmap_words(rows); word++)
        count += count_bits(bitmap[word]);
    return count;
}

static varve_status find_allowed(const struct plan *plan, struct near_part *part, varve_error *err)
{
    struct segment_state *state = plan->view->segments[part->segment];
    if (plan->filters) {
        struct plan only_filters = *plan;
        only_filters.unscored = plan->filters;
        uint64_t **passing = &plan->passing[part->segment];
        if (!*passing)
            TRY(select_in_segment(&only_filters, part->segment, &plan->scratch->query_arena,
                                  passing, err));
        part->allowed = *passing;
    } else {
        TRY((plan->request.soft_deleted ? segment_state_live_rows
                                        : segment_state_visible_rows)(state, &part->allowed, err));
    }
    bool is_known = !part->allowed || (!plan->filters && !state->has_soft_deletes);
    part->allowed_rows = is_known ? state->entry.rows - state->entry.deleted_rows
                                  : count_rows(part->allowed, state->entry.rows);
    return VARVE_OK;
}

static varve_status open_parts(struct near_search *search, varve_error *err)
{
    const struct view *view = search->plan->view;
    const struct field *field = search->query->field;
    search->parts = ARENA_ARRAY(search->arena, struct near_part, view->segment_count);
    if (!search->parts)
        return fail_memory(err);
    uint64_t labels = 0;
    for (uint32_t segment = 0; segment < view->segment_count; segment++) {
        const struct segment_state *state = view->segments[segment];
        struct near_part part = {segment, segment_state_vectors(state, field),
                                 segment_state_codes(state, field),
                                 .first_label = (uint32_t)labels};
        if (part.vectors)
            TRY(find_allowed(search->plan, &part, err));
        if (part.allowed_rows == 0)
            continue;
        search->parts[search->part_count++] = part;
        labels += state->entry.rows;
    }
    if (labels > MAX_NEAR_ROWS)
        return fail(err, VARVE_LIMIT, "near: the segments have more than the limit of %u rows",
                    MAX_NEAR_ROWS);
    return VARVE_OK;
}

/* A row's sum or average may be the best though none of its vectors is among the nearest. */
static bool must_be_exact(const struct near_search *search)
{
    const varve_near *options = &search->query->options;
    bool combines = search->query->field->multi && options->combine != VARVE_COMBINE_MAX;
    return options->exact || search->plan->request.exhaustive ||
           (combines && options->probes == 0 && options->rerank == 0);
}

varve_status near_collect(const struct plan *plan, const struct near_query *query, struct top *top,
                          varve_pruning *pruning, varve_error *err)
{
    struct near_search search = {
        .plan = plan, .query = query, .arena = &plan->scratch->query_arena};
    TRY(open_parts(&search, err));
    if (query->field->type == FIELD_SPARSE)
        return sparse_collect(&search, top, pruning, err);
    TRY(shortlist_open(&search.best, top->capacity, search.arena, err));
    bool has_probed = false;
    if (!must_be_exact(&search))
        TRY(probe_parts(&search, &has_probed, err));
    for (uint32_t i = 0; i < search.part_count; i++)
        if (!has_probed || !search.parts[i].codes)
            TRY(score_part(&search, &search.parts[i], err));
    shortlist_sort(&search.best);
    for (top->count = 0; top->count < search.best.count; top->count++) {
        uint32_t label = shortlist_label(&search.best, top->count);
        const struct near_part *part = near_part_of(&search, label);
        top->entries[top->count] = top_entry_of(shortlist_score(&search.best, top->count), 0,
                                                part->segment, label - part->first_label);
    }
    return VARVE_OK;
}

static varve_status score_chunks(const struct plan *plan, const struct near_query *query,
                                 const struct top_entry *entry, struct buffer *found,
                                 varve_error *err)
{
    const struct section *section =
        segment_state_vectors(plan->view->segments[entry->segment], query->field);
    uint32_t row = entry->row;
    uint32_t first = vectors_start(vectors_of(section), row);
    for (uint32_t number = first; number < vectors_start(vectors_of(section), row + 1); number++) {
        struct scored_chunk chunk = {.field = query->field, .ordinal = number - first};
        TRY(score_vectors(query, section, &number, 1, &chunk.score, err));
        BUFFER_PUSH(found, chunk);
    }
    return VARVE_OK;
}

varve_status near_name_chunks(const struct plan *plan, const struct near_query *query,
                              const struct top_entry *entry, struct arena *arena,
                              struct hit_chunks *chunks, varve_error *err)
{
    SCOPED(buffer) found = {0};
    TRY(deadline_check(&plan->deadline, err));
    TRY((query->field->type == FIELD_SPARSE ? sparse_score_chunks
                                            : score_chunks)(plan, query, entry, &found, err));
    return hit_chunks_keep_best(&found, arena, chunks, err);
}
