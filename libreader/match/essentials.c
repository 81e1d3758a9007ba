#include "libreader/match/essentials.h"

/* One word of summary covers the window's bitmap. */
#define SUMMED_ROWS (64 * 64)
#define MERGE_BELOW_ONE_IN 48

/* A sum is meaningful only where `seen` has its bit, so none needs clearing. */
struct window {
    uint64_t summary;
    uint64_t seen[SUMMED_ROWS / 64];
    double sums[SUMMED_ROWS];
    uint32_t rows[SUMMED_ROWS];
    float scores[SUMMED_ROWS];
};

/* Ascending rows, with room for one that ends them. */
struct sum_list {
    uint32_t count;
    uint32_t rows[MOST_MERGED_ROWS + 1];
    double sums[MOST_MERGED_ROWS + 1];
};

static double optional_bound(const struct disjunction *any)
{
    return any->essential < any->count ? any->clauses[any->essential].remaining : 0;
}

static void add_to_window(struct window *window, const struct matches *matches, uint32_t from)
{
    uint64_t summary = window->summary;
    for (uint32_t i = 0; i < matches->count; i++) {
        uint32_t place = matches->rows[i] - from;
        uint64_t word = window->seen[place / 64];
        /* Masking the old sum's bits avoids a branch that cannot be predicted. */
        uint64_t bits = load_u64(&window->sums[place]) & -(word >> (place % 64) & 1);
        double before;
        memcpy(&before, &bits, sizeof before);
        window->sums[place] = before + matches->scores[i];
        window->seen[place / 64] = word | UINT64_C(1) << (place % 64);
        summary |= UINT64_C(1) << (place / 64);
    }
    window->summary = summary;
}

static inline uint32_t past_gap(const struct clause *clause, uint32_t from)
{
    return from >= clause->gap_start && from < clause->gap_end ? clause->gap_end : from;
}

/* Returns the clause's next match from `until` on, or an earlier row. */
static uint32_t add_clause(struct window *window, struct clause *clause, uint32_t from,
                           uint32_t until)
{
    uint32_t next = past_gap(clause, from);
    if (next >= until)
        return next;
    while (next < until) {
        struct matches matches;
        next = clause->matcher->ops->fill(clause->matcher, next, until, NO_SCORE, &matches);
        add_to_window(window, &matches, from);
    }
    clause->gap_start = until;
    clause->gap_end = next;
    return next;
}

static void drain_window(struct disjunction *any, uint32_t from, float floor, struct matches *out)
{
    struct window *window = any->window;
    const struct clause *optional = any->clauses + any->essential;
    uint32_t optional_count = floor < 0 ? 0 : any->count - any->essential;
    double needed = floor - optional_bound(any);
    struct candidates candidates;
    candidates.count = 0;
    while (window->summary != 0) {
        uint32_t index = take_lowest_bit(&window->summary);
        uint32_t count = candidates.count;
        for (uint64_t word = window->seen[index]; word != 0;) {
            uint32_t place = index * 64 + take_lowest_bit(&word);
            candidates.rows[count] = from + place;
            candidates.sums[count] = window->sums[place];
            count += window->sums[place] > needed;
        }
        window->seen[index] = 0;
        candidates.count = count;
        if (count > PROBE_ROWS - 64 || window->summary == 0) {
            clauses_refine(optional, optional_count, &candidates, floor, out);
            candidates.count = 0;
        }
    }
}

static bool open_window(struct disjunction *any)
{
    if (any->window)
        return true;
    any->window = match_allocate(any->base.context, sizeof *any->window);
    if (any->window)
        memset(any->window, 0, offsetof(struct window, sums));
    return any->window != NULL;
}

static uint32_t fill_by_window(struct disjunction *any, uint32_t from, uint32_t until, float floor,
                               struct matches *out)
{
    if (!open_window(any))
        return UINT32_MAX;
    until = LESSER(until, from + SUMMED_ROWS);
    uint32_t next = UINT32_MAX;
    for (uint32_t i = 0; i < any->essential; i++) {
        uint32_t clause_next = add_clause(any->window, &any->clauses[i], from, until);
        next = LESSER(next, clause_next);
    }
    *out = (struct matches){any->window->rows, any->window->scores, 0};
    drain_window(any, from, floor, out);
    return next;
}

/* Which list comes next cannot be predicted, so nothing branches on it. */
static void merge_into(struct sum_list *out, struct sum_list *sums, const struct matches *more)
{
    uint32_t i = 0;
    uint32_t count = 0;
    sums->rows[sums->count] = UINT32_MAX;
    sums->sums[sums->count] = 0;
    for (uint32_t j = 0; j < more->count; count++) {
        uint32_t own = sums->rows[i];
        uint32_t other = more->rows[j];
        out->rows[count] = LESSER(own, other);
        out->sums[count] = sums->sums[i] * (double)(own <= other) +
                           (double)(more->scores[j] * (float)(other <= own));
        i += own <= other;
        j += other <= own;
    }
    memcpy(out->rows + count, sums->rows + i, (sums->count - i) * sizeof *out->rows);
    memcpy(out->sums + count, sums->sums + i, (sums->count - i) * sizeof *out->sums);
    out->count = count + sums->count - i;
}

/* Each clause fills once, and may bring `*until` forward. Returns the row to go on from. */
static uint32_t fill_each(struct disjunction *any, uint32_t from, uint32_t *until,
                          struct matches *lists)
{
    uint32_t next = UINT32_MAX;
    for (uint32_t i = 0; i < any->essential; i++) {
        struct clause *clause = &any->clauses[i];
        uint32_t own_next = past_gap(clause, from);
        lists[i].count = 0;
        if (own_next < *until) {
            own_next =
                clause->matcher->ops->fill(clause->matcher, own_next, *until, NO_SCORE, &lists[i]);
            own_next = lists[i].count > POSTING_BLOCK ? lists[i].rows[POSTING_BLOCK] : own_next;
            *until = LESSER(*until, own_next);
            clause->gap_start = *until;
            clause->gap_end = own_next;
        }
        next = LESSER(next, own_next);
    }
    return next;
}

static uint32_t fill_by_merging(struct disjunction *any, uint32_t from, uint32_t until, float floor,
                                struct matches *out)
{
    struct matches lists[MOST_MERGED_CLAUSES];
    until = LESSER(until, clauses_first_horizon(any->clauses, any->essential, from));
    uint32_t next = fill_each(any, from, &until, lists);
    struct sum_list both[2];
    struct sum_list *sums = both;
    sums->count = 0;
    for (struct matches *list = lists; list < lists + any->essential; list++) {
        if (list->count > 0 && list->rows[list->count - 1] >= until)
            list->count = search_u32(list->rows, list->count, until);
        if (list->count == 0)
            continue;
        struct sum_list *merged = &both[sums == both];
        merge_into(merged, sums, list);
        sums = merged;
    }

    *out = (struct matches){any->merged_rows, any->merged_scores, 0};
    double needed = floor - optional_bound(any);
    struct candidates candidates;
    for (uint32_t done = 0; done < sums->count;) {
        uint32_t count = 0;
        for (uint32_t end = LESSER(done + PROBE_ROWS, sums->count); done < end; done++) {
            candidates.rows[count] = sums->rows[done];
            candidates.sums[count] = sums->sums[done];
            count += sums->sums[done] > needed;
        }
        candidates.count = count;
        clauses_refine(any->clauses + any->essential, any->count - any->essential, &candidates,
                       floor, out);
    }
    return next;
}

static bool should_merge(const struct disjunction *any)
{
    if (any->essential > MOST_MERGED_CLAUSES)
        return false;
    uint64_t cost = 0;
    for (uint32_t i = 0; i < any->essential; i++)
        cost += any->clauses[i].matcher->cost;
    return cost * MERGE_BELOW_ONE_IN <= GREATER(any->base.context->rows, SUMMED_ROWS);
}

static uint32_t fill_from_one(struct disjunction *any, uint32_t from, uint32_t until, float floor,
                              struct matches *out)
{
    struct matcher *lead = any->clauses[0].matcher;
    uint32_t next =
        lead->ops->fill(lead, from, until, floor_beside(floor, optional_bound(any)), out);
    clauses_refine_matches(any->clauses + 1, any->count - 1, out, floor);
    return next;
}

uint32_t essentials_fill(struct disjunction *any, uint32_t from, uint32_t until, float floor,
                         struct matches *out)
{
    if (any->essential == 1)
        return fill_from_one(any, from, until, floor, out);
    return (should_merge(any) ? fill_by_merging : fill_by_window)(any, from, until, floor, out);
}
