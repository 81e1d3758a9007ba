#include "libreader/match/chunk_scorer.h"

#include "io/format/text/chunks.h"
#include "libreader/match/orders.h"

/* A node of the query. Any that has no chunks to score is matched whole. */
struct part {
    const struct query *query;
    /* Of chunks if `is_chunked`. NULL for a group, and where nothing matches. */
    struct matcher *matcher;
    bool is_chunked;
    struct part *first_child;
    struct part *next;
    /* For the row at hand: NO_SCORE, or what it adds apart from chunks. */
    double score;
};

struct chunk_scorer {
    struct match_context *context;
    struct part *root;
    /* Of the chunked fields that the query scores. */
    const struct section **sections;
    uint32_t section_count;
    /* For each chunk of the row at hand in one field: its score so far, or NO_SCORE. */
    double *sums;
    uint32_t sum_capacity;
};

uint32_t query_count_chunk_leaves(const struct query *query)
{
    if (query->occur == OCCUR_MUST_NOT)
        return 0;
    uint32_t count = query_matches_chunks(query) && query->bm25.weight > 0;
    for (const struct query *child = query->first_child; child; child = child->next)
        count += query_count_chunk_leaves(child);
    return count;
}

static const struct section *section_of(const struct chunk_scorer *scorer, const struct query *leaf)
{
    return segment_section(scorer->context->segment, leaf->field, REPRESENTATION_TEXT);
}

static void add_section(struct chunk_scorer *scorer, const struct section *section)
{
    for (uint32_t i = 0; i < scorer->section_count; i++)
        if (scorer->sections[i] == section)
            return;
    scorer->sections[scorer->section_count++] = section;
}

static struct part *part_new(struct chunk_scorer *scorer, const struct query *query)
{
    struct part *part = match_allocate(scorer->context, sizeof *part);
    if (!part)
        return NULL;
    *part = (struct part){.query = query};
    if (query_count_chunk_leaves(query) == 0) {
        part->matcher = matcher_new(scorer->context, query, query->occur != OCCUR_MUST_NOT);
    } else if (query_matches_chunks(query)) {
        part->matcher = chunk_matcher_new(scorer->context, query, true);
        part->is_chunked = part->matcher != NULL;
    } else {
        struct part **link = &part->first_child;
        for (const struct query *child = query->first_child; child; child = child->next) {
            *link = part_new(scorer, child);
            link = *link ? &(*link)->next : link;
        }
    }
    if (part->is_chunked)
        add_section(scorer, section_of(scorer, query));
    return part;
}

struct chunk_scorer *chunk_scorer_new(struct match_context *context, const struct query *query)
{
    struct chunk_scorer *scorer = match_allocate(context, sizeof *scorer);
    const struct section **sections =
        match_allocate(context, context->segment->section_count * sizeof *sections);
    if (!scorer || !sections)
        return NULL;
    *scorer = (struct chunk_scorer){.context = context, .sections = sections};
    scorer->root = part_new(scorer, query);
    return match_failed(context) ? NULL : scorer;
}

static bool has_match(struct matcher *chunks, uint32_t next, uint32_t end)
{
    struct matches found = {0};
    while (next < end && found.count == 0)
        next = chunks->ops->fill(chunks, next, end, NO_SCORE, &found);
    return found.count > 0;
}

static void judge(const struct chunk_scorer *scorer, struct part *part, uint32_t row);

static double judge_group(const struct chunk_scorer *scorer, const struct part *group, uint32_t row)
{
    double sum = NO_SCORE;
    for (struct part *child = group->first_child; child; child = child->next) {
        judge(scorer, child, row);
        bool matches = child->score >= 0;
        if (child->query->occur == (matches ? OCCUR_MUST_NOT : OCCUR_MUST))
            return NO_SCORE;
        if (matches)
            sum = GREATER(sum, 0) + child->score;
    }
    return sum;
}

/* Only the first reading that matches counts, and only its chunks. */
static double judge_tiers(const struct chunk_scorer *scorer, const struct part *tiers, uint32_t row)
{
    double score = NO_SCORE;
    for (struct part *child = tiers->first_child; child; child = child->next) {
        child->score = NO_SCORE;
        if (score < 0)
            judge(scorer, child, row);
        if (child->score >= 0)
            score = child->query->bonus + child->score;
    }
    return score;
}

static void judge(const struct chunk_scorer *scorer, struct part *part, uint32_t row)
{
    if (part->is_chunked) {
        const struct section *section = section_of(scorer, part->query);
        uint32_t place = place_in_section(scorer->context, section->field, row);
        part->score =
            has_match(part->matcher, chunks_start(section, place), chunks_start(section, place + 1))
                ? 0
                : NO_SCORE;
    } else if (part->matcher) {
        float score = NO_SCORE;
        part->matcher->ops->probe(part->matcher, &row, 1, &score);
        part->score = score;
    } else {
        part->score =
            (part->query->kind == QUERY_TIERS ? judge_tiers : judge_group)(scorer, part, row);
    }
}

/* The chunks of one row in one field. */
struct row_chunks {
    const struct field *field;
    uint32_t start;
    uint32_t end;
    double *sums;
};

static void add_scores(const struct part *part, const struct row_chunks *chunks)
{
    if (part->score < 0)
        return;
    for (const struct part *child = part->first_child; child; child = child->next)
        add_scores(child, chunks);
    if (!part->is_chunked || part->query->field->number != chunks->field->number)
        return;
    for (uint32_t next = chunks->start; next < chunks->end;) {
        struct matches found;
        next = part->matcher->ops->fill(part->matcher, next, chunks->end, NO_SCORE, &found);
        for (uint32_t i = 0; i < found.count; i++) {
            double *sum = &chunks->sums[found.rows[i] - chunks->start];
            *sum = GREATER(*sum, 0) + found.scores[i];
        }
    }
}

/* NULL on failure. */
static double *fresh_sums(struct chunk_scorer *scorer, uint32_t count)
{
    if (count > scorer->sum_capacity) {
        scorer->sums = match_allocate(scorer->context, 2 * (size_t)count * sizeof *scorer->sums);
        scorer->sum_capacity = scorer->sums ? 2 * count : 0;
    }
    for (uint32_t i = 0; scorer->sums && i < count; i++)
        scorer->sums[i] = NO_SCORE;
    return scorer->sums;
}

static double best_chunk(struct chunk_scorer *scorer, const struct section *section, uint32_t row,
                         struct buffer *out)
{
    uint32_t place = place_in_section(scorer->context, section->field, row);
    struct row_chunks chunks = {section->field, chunks_start(section, place),
                                chunks_start(section, place + 1), NULL};
    chunks.sums = chunks.start < chunks.end ? fresh_sums(scorer, chunks.end - chunks.start) : NULL;
    if (!chunks.sums)
        return 0;
    add_scores(scorer->root, &chunks);
    double best = 0;
    for (uint32_t ordinal = 0; ordinal < chunks.end - chunks.start; ordinal++) {
        struct scored_chunk chunk = {section->field, ordinal, (float)chunks.sums[ordinal]};
        if (out && chunk.score >= 0)
            BUFFER_PUSH(out, chunk);
        best = GREATER(best, chunks.sums[ordinal]);
    }
    return best;
}

float chunk_scorer_score(struct chunk_scorer *scorer, uint32_t row, struct buffer *chunks)
{
    judge(scorer, scorer->root, row);
    double sum = GREATER(scorer->root->score, 0);
    for (uint32_t i = 0; i < scorer->section_count; i++)
        sum += best_chunk(scorer, scorer->sections[i], row, chunks);
    return (float)sum;
}
