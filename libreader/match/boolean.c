/* Turns a boolean query into a conjunction, a disjunction or one inside the other. */
#include "libreader/match/clauses.h"
#include "libreader/match/constant.h"

/* With more exclusions, asking each about every candidate would cost more than marking their rows.
 */
#define MOST_PROBED_EXCLUSIONS 16
/* A clause that scores can skip most of its rows, so a filter leads only if it is this much rarer.
 */
#define FILTER_HANDICAP 16

struct clause_list {
    struct clause *clauses;
    uint32_t count;
};

/* Whether a group can be replaced by its children: requiring all of them is requiring each, and
 * allowing or excluding any of them is allowing or excluding each. */
static bool gives_way(const struct query *query, enum occur occur)
{
    if (query->kind != QUERY_BOOLEAN || !query->first_child)
        return false;
    for (const struct query *child = query->first_child; child; child = child->next)
        if (child->occur != (occur == OCCUR_MUST ? OCCUR_MUST : OCCUR_SHOULD))
            return false;
    return true;
}

static uint32_t count_clauses(const struct query *query, enum occur occur)
{
    if (!gives_way(query, occur))
        return 1;
    uint32_t count = 0;
    for (const struct query *child = query->first_child; child; child = child->next)
        count += count_clauses(child, occur);
    return count;
}

/* False if a required clause matches nothing. */
static bool add_clauses(struct match_context *context, struct clause_list *list,
                        const struct query *query, enum occur occur, bool scored)
{
    if (gives_way(query, occur)) {
        for (const struct query *child = query->first_child; child; child = child->next)
            if (!add_clauses(context, list, child, occur, scored))
                return false;
        return true;
    }
    struct matcher *matcher = matcher_new(context, query, scored);
    if (matcher)
        list->clauses[list->count++] =
            (struct clause){.matcher = matcher,
                            .occur = occur,
                            .scores = scored && query->bm25.weight > 0 && query->kind != QUERY_ALL};
    return matcher || occur != OCCUR_MUST;
}

static bool add_children(struct match_context *context, struct clause_list *list,
                         const struct query *query, enum occur occur, bool scored)
{
    for (const struct query *child = query->first_child; child; child = child->next)
        if (child->occur == occur && !add_clauses(context, list, child, occur, scored))
            return false;
    return true;
}

static int compare_costs(const void *a, const void *b)
{
    return ORDER(((const struct clause *)a)->matcher->cost,
                 ((const struct clause *)b)->matcher->cost);
}

/* Puts the clause that should lead first, and the others in order of cost. */
static void order_required(const struct match_context *context, struct clause_list *list)
{
    struct clause *clauses = list->clauses;
    if (list->count > 2)
        qsort(clauses, list->count, sizeof *clauses, compare_costs);
    uint32_t lead = list->count == 2 && compare_costs(&clauses[0], &clauses[1]) > 0;
    for (uint32_t i = 0; context->prunes && i < list->count && !clauses[lead].scores; i++)
        if (clauses[i].scores &&
            clauses[i].matcher->cost / FILTER_HANDICAP <= clauses[lead].matcher->cost)
            lead = i;
    for (; lead > 0; lead--) {
        struct clause moved = clauses[lead];
        clauses[lead] = clauses[lead - 1];
        clauses[lead - 1] = moved;
    }
}

/* With nothing required, the optional clauses together become the one required clause. */
static bool require_any(struct match_context *context, struct clause_list *list)
{
    if (list->count == 0)
        return false;
    struct matcher *any = list->count > 1 ? disjunction_new(context, list->clauses, list->count)
                                          : list->clauses[0].matcher;
    list->clauses += list->count;
    list->clauses[0] = (struct clause){.matcher = any, .occur = OCCUR_MUST};
    list->count = 1;
    return any != NULL;
}

/* Replaces the clauses from `first` on, which all exclude, by one. */
static void join_exclusions(struct match_context *context, const struct query *query,
                            struct clause_list *list, uint32_t first)
{
    uint64_t *bitmap = match_new_bitmap(context);
    for (uint32_t i = first; bitmap && i < list->count && !match_must_end(context); i++) {
        for (uint32_t from = 0; from < context->rows;) {
            struct span span = span_from(context, from);
            from = matcher_mark(list->clauses[i].matcher, span, bitmap + span.from / 64);
        }
    }
    list->clauses[first].matcher =
        bitmap ? constant_matcher_new(context, query, false, bitmap, context->rows) : NULL;
    list->count = first + (list->clauses[first].matcher != NULL);
}

struct matcher *boolean_matcher_new(struct match_context *context, const struct query *query,
                                    bool scored)
{
    uint32_t most = 1;
    for (const struct query *child = query->first_child; child; child = child->next)
        most += count_clauses(child, child->occur);
    struct clause_list list = {match_allocate(context, most * sizeof(struct clause)), 0};
    if (!list.clauses || !add_children(context, &list, query, OCCUR_MUST, scored))
        return NULL;
    order_required(context, &list);
    bool has_required = list.count > 0;
    if (scored || !has_required)
        add_children(context, &list, query, OCCUR_SHOULD, scored);
    if (!has_required && !require_any(context, &list))
        return NULL;
    uint32_t first_excluded = list.count;
    add_children(context, &list, query, OCCUR_MUST_NOT, false);
    if (list.count - first_excluded > MOST_PROBED_EXCLUSIONS)
        join_exclusions(context, query, &list, first_excluded);
    return list.count > 1 ? conjunction_new(context, list.clauses, list.count)
                          : list.clauses[0].matcher;
}
