#include "libreader/search/hit_chunks.h"

#include "io/base/limits.h"
#include "libreader/search/pass.h"

static int compare_chunks(const void *left, const void *right)
{
    const struct scored_chunk *a = left;
    const struct scored_chunk *b = right;
    if (a->score != b->score)
        return ORDER(b->score, a->score);
    return a->field != b->field ? ORDER(a->field->number, b->field->number)
                                : ORDER(a->ordinal, b->ordinal);
}

varve_status hit_chunks_keep_best(struct buffer *found, struct arena *arena,
                                  struct hit_chunks *kept, varve_error *err)
{
    TRY(buffer_check(found, err));
    buffer_sort(found, sizeof(struct scored_chunk), compare_chunks);
    kept->count = LESSER(BUFFER_COUNT(found, struct scored_chunk), MAX_HIT_CHUNKS);
    kept->list = ARENA_ARRAY(arena, varve_chunk, kept->count);
    if (!kept->list)
        return fail_memory(err);
    const struct scored_chunk *chunks = BUFFER_ITEMS(found, struct scored_chunk);
    for (size_t i = 0; i < kept->count; i++) {
        bool repeats = i > 0 && chunks[i].field == chunks[i - 1].field;
        const char *name = repeats ? kept->list[i - 1].field
                                   : (const char *)arena_copy(arena, chunks[i].field->name).data;
        if (!name)
            return fail_memory(err);
        kept->list[i] = (varve_chunk){name, chunks[i].ordinal, chunks[i].score};
    }
    return VARVE_OK;
}

static varve_status name_in_segment(const struct plan *plan, uint32_t segment,
                                    const struct top_entry *entries, size_t count,
                                    struct arena *arena, struct hit_chunks *chunks,
                                    varve_error *err)
{
    struct pass pass;
    TRY(pass_start(&pass, plan, segment, err));
    struct chunk_scorer *scorer = NULL;
    SCOPED(buffer) found = {0};
    for (size_t i = 0; i < count; i++) {
        if (entries[i].segment != segment)
            continue;
        scorer = scorer ? scorer : chunk_scorer_new(&pass.context, plan->scored);
        if (!scorer)
            break;
        buffer_reset(&found);
        chunk_scorer_score(scorer, entries[i].row, &found);
        TRY(hit_chunks_keep_best(&found, arena, &chunks[i], err));
    }
    return error_copy(err, &pass.error);
}

varve_status name_hit_chunks(const struct plan *plan, const struct top_entry *entries, size_t count,
                             struct arena *arena, struct hit_chunks *chunks, varve_error *err)
{
    for (uint32_t segment = 0; segment < plan->view->segment_count; segment++)
        TRY(name_in_segment(plan, segment, entries, count, arena, chunks, err));
    return VARVE_OK;
}
