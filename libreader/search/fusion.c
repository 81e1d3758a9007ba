#include "libreader/search/fusion.h"

#include "io/base/key_sort.h"
#include "libreader/match/chunk_scorer.h"
#include "libreader/search/hit_chunks.h"

/* Keeps one branch's first place from outweighing good places in all the others. */
#define RANK_OFFSET 60

struct vote {
    /* The segment above the row. */
    uint64_t document;
    uint32_t branch;
    /* In that branch, from 0. */
    uint32_t place;
};

varve_status fusion_check(const varve_request *request, varve_error *err)
{
    if ((unsigned)request->fusion > VARVE_FUSION_WEIGHTED)
        return fail(err, VARVE_INVALID, "there is no such \"fusion\"");
    if (request->candidates > MAX_FUSION_CANDIDATES)
        return fail(err, VARVE_LIMIT, "\"candidates\" is above the limit of %d",
                    MAX_FUSION_CANDIDATES);
    if (request->has_text_weight &&
        !(request->text_weight >= 0 && request->text_weight <= MAX_BOOST))
        return fail(err, VARVE_INVALID, "\"text_weight\" must be from 0 to %.0f", MAX_BOOST);
    return VARVE_OK;
}

static double weight_of(const struct fusion *fusion, uint32_t branch)
{
    const struct near_query *near = fusion->branches[branch].near;
    const varve_request *request = &fusion->plan->request;
    if (near)
        return near->options.has_weight ? near->options.weight : 1;
    return request->has_text_weight ? request->text_weight : 1;
}

static double worth_of_place(size_t place)
{
    return 1 / (double)(RANK_OFFSET + 1 + place);
}

static double worth_of(const struct fusion *fusion, const struct vote *vote)
{
    if (fusion->plan->request.fusion == VARVE_FUSION_RRF)
        return worth_of_place(vote->place);
    const struct top *top = &fusion->branches[vote->branch].top;
    double best = top_entry_score(&top->entries[0]);
    double worst = top_entry_score(&top->entries[top->count - 1]);
    return best > worst ? (top_entry_score(&top->entries[vote->place]) - worst) / (best - worst)
                        : 1;
}

static int compare_votes(const void *left, const void *right)
{
    const struct vote *a = left;
    const struct vote *b = right;
    return a->document != b->document ? ORDER(a->document, b->document)
                                      : ORDER(a->branch, b->branch);
}

static varve_status gather_votes(struct fusion *fusion, varve_error *err)
{
    size_t total = 0;
    for (uint32_t branch = 0; branch < fusion->branch_count; branch++)
        total += fusion->branches[branch].top.count;
    fusion->votes = ARENA_ARRAY(&fusion->plan->scratch->query_arena, struct vote, total);
    if (!fusion->votes)
        return fail_memory(err);
    for (uint32_t branch = 0; branch < fusion->branch_count; branch++) {
        const struct top *top = &fusion->branches[branch].top;
        for (uint32_t place = 0; place < top->count; place++)
            fusion->votes[fusion->vote_count++] = (struct vote){
                key_of(top->entries[place].segment, top->entries[place].row), branch, place};
    }
    qsort(fusion->votes, total, sizeof *fusion->votes, compare_votes);
    for (const struct vote *vote = fusion->votes; vote + 1 < fusion->votes + total; vote++)
        if (compare_votes(vote, vote + 1) == 0)
            return fail_damaged(
                err, &fusion->plan->view->segments[upper_half(vote->document)]->segment->artifact,
                "a field's order has one row twice");
    return VARVE_OK;
}

/* How many votes, from this one on, are for its document. */
static size_t count_votes(const struct fusion *fusion, size_t first)
{
    size_t end = first + 1;
    while (end < fusion->vote_count && fusion->votes[end].document == fusion->votes[first].document)
        end++;
    return end - first;
}

/* A fused entry arrives with the place of its first vote. */
varve_status fusion_rank(struct fusion *fusion, uint64_t wanted, struct top *top, varve_error *err)
{
    TRY(gather_votes(fusion, err));
    TRY(top_open(top, LESSER(wanted, fusion->vote_count), &fusion->plan->scratch->query_arena,
                 err));
    for (size_t first = 0, count = 0; top->capacity > 0 && first < fusion->vote_count;
         first += count) {
        const struct vote *votes = fusion->votes + first;
        count = count_votes(fusion, first);
        double score = 0;
        for (size_t i = 0; i < count; i++)
            score += weight_of(fusion, votes[i].branch) * worth_of(fusion, &votes[i]);
        top_offer_entry(top, top_entry_of((float)score, (uint32_t)first,
                                          upper_half(votes->document), (uint32_t)votes->document));
    }
    top_sort(top);
    return VARVE_OK;
}

static const struct vote *votes_of(const struct fusion *fusion, const struct top_entry *entry)
{
    return fusion->votes + top_entry_arrival(entry);
}

static varve_status list_branches(const struct fusion *fusion, const struct top_entry *entry,
                                  struct arena *arena, struct hit_branches *branches,
                                  varve_error *err)
{
    branches->count = count_votes(fusion, top_entry_arrival(entry));
    branches->list = arena_zeroed(arena, branches->count * sizeof *branches->list);
    if (!branches->list)
        return fail_memory(err);
    const struct vote *votes = votes_of(fusion, entry);
    for (size_t i = 0; i < branches->count; i++) {
        const struct branch *branch = &fusion->branches[votes[i].branch];
        varve_branch *listed = &branches->list[i].branch;
        listed->rank = votes[i].place + 1;
        listed->score = top_entry_score(&branch->top.entries[votes[i].place]);
        if (!branch->near)
            continue;
        listed->near = (uint32_t)(branch->near - fusion->plan->nears);
        listed->field = (const char *)arena_copy(arena, branch->near->field->name).data;
        if (!listed->field)
            return fail_memory(err);
    }
    return VARVE_OK;
}

/* A branch names the chunks of all its hits at once, since it opens matchers for each segment. */
static varve_status name_branch_chunks(const struct fusion *fusion, uint32_t branch,
                                       const struct top_entry *entries, varve_results *results,
                                       varve_error *err)
{
    struct arena *arena = &fusion->plan->scratch->query_arena;
    struct top_entry *its_entries = ARENA_ARRAY(arena, struct top_entry, results->count);
    struct hit_chunks *named = ARENA_ARRAY(arena, struct hit_chunks, results->count);
    struct hit_chunks **homes = ARENA_ARRAY(arena, struct hit_chunks *, results->count);
    if (!its_entries || !named || !homes)
        return fail_memory(err);
    size_t count = 0;
    for (size_t hit = 0; hit < results->count; hit++) {
        for (size_t i = 0; i < results->branches[hit].count; i++) {
            if (votes_of(fusion, &entries[hit])[i].branch != branch)
                continue;
            its_entries[count] = entries[hit];
            homes[count++] = &results->branches[hit].list[i].chunks;
        }
    }
    TRY(branch_name_chunks(&fusion->branches[branch], fusion->plan, its_entries, count,
                           &results->arena, named, err));
    for (size_t i = 0; i < count; i++)
        *homes[i] = named[i];
    return VARVE_OK;
}

/* A vector that stands for a chunk of text counts as that chunk. */
static void add_to_chunk(const struct schema *schema, const varve_chunk *chunk, double worth,
                         struct buffer *fused)
{
    const struct field *field = schema_find(schema, bytes_of(chunk->field));
    if (field->chunks_of.size > 0)
        field = schema_find(schema, field->chunks_of);
    struct scored_chunk *known = BUFFER_ITEMS(fused, struct scored_chunk);
    for (size_t i = 0; i < BUFFER_COUNT(fused, struct scored_chunk); i++) {
        if (known[i].field == field && known[i].ordinal == chunk->ordinal) {
            known[i].score += (float)worth;
            return;
        }
    }
    struct scored_chunk added = {field, chunk->ordinal, (float)worth};
    BUFFER_PUSH(fused, added);
}

static varve_status fuse_chunks(const struct fusion *fusion, const struct top_entry *entry,
                                const struct hit_branches *branches, struct arena *arena,
                                struct hit_chunks *chunks, varve_error *err)
{
    SCOPED(buffer) fused = {0};
    for (size_t i = 0; i < branches->count; i++) {
        const struct hit_chunks *own = &branches->list[i].chunks;
        double weight = weight_of(fusion, votes_of(fusion, entry)[i].branch);
        for (size_t place = 0; place < own->count; place++)
            add_to_chunk(fusion->plan->view->schema, &own->list[place],
                         weight * worth_of_place(place), &fused);
    }
    return hit_chunks_keep_best(&fused, arena, chunks, err);
}

varve_status fusion_explain(const struct fusion *fusion, const struct top_entry *entries,
                            varve_results *results, varve_error *err)
{
    struct arena *arena = &results->arena;
    results->branches = ARENA_ARRAY(arena, struct hit_branches, results->count);
    results->chunks = ARENA_ARRAY(arena, struct hit_chunks, results->count);
    if (!results->branches || !results->chunks)
        return fail_memory(err);
    for (size_t hit = 0; hit < results->count; hit++)
        TRY(list_branches(fusion, &entries[hit], arena, &results->branches[hit], err));
    for (uint32_t branch = 0; branch < fusion->branch_count; branch++)
        if (branch_has_chunks(&fusion->branches[branch], fusion->plan))
            TRY(name_branch_chunks(fusion, branch, entries, results, err));
    for (size_t hit = 0; hit < results->count; hit++)
        TRY(fuse_chunks(fusion, &entries[hit], &results->branches[hit], arena,
                        &results->chunks[hit], err));
    return VARVE_OK;
}
