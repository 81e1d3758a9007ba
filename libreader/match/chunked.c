/* Turns a matcher of chunks into one of rows. A row matches if any of its chunks does, with the
 * best of their scores, so one row with many good chunks is still one match. */
#include "io/format/text/chunks.h"
#include "libreader/match/matcher.h"

struct chunked_matcher {
    struct matcher base;
    struct matcher *chunks;
    const struct section *section;
    /* One fill of chunks, and the row within which it stopped. */
    uint32_t out_rows[POSTING_BLOCK + 1];
    float out_scores[POSTING_BLOCK + 1];
};

static struct chunked_matcher *chunked_of(struct matcher *matcher)
{
    return (struct chunked_matcher *)matcher;
}

/* The chunk's row, which is not before `from`. Past the last chunk, or on damage, the end of the
 * segment. */
static uint32_t row_of(const struct chunked_matcher *chunked, uint32_t chunk, uint32_t from)
{
    const struct section *section = chunked->section;
    if (chunk >= text_section_of(section)->rows)
        return section->rows;
    uint32_t row = chunks_find_row(section, chunk, from);
    if (row == NO_CHUNK_ROW)
        section_describe_damage(section, chunked->base.context->error);
    return LESSER(row, section->rows);
}

static void add_match(struct matches *out, uint32_t row, float score)
{
    if (out->count > 0 && out->rows[out->count - 1] == row) {
        out->scores[out->count - 1] = GREATER(out->scores[out->count - 1], score);
        return;
    }
    out->rows[out->count] = row;
    out->scores[out->count++] = score;
}

/* The best score above `floor` from the chunk `*next` to the end of the row; moves `*next` on. */
static float finish_row(const struct chunked_matcher *chunked, uint32_t row, float floor,
                        uint32_t *next)
{
    float best = NO_SCORE;
    for (uint32_t end = chunks_start(chunked->section, row + 1); *next < end;) {
        struct matches found;
        *next = chunked->chunks->ops->fill(chunked->chunks, *next, end, floor, &found);
        for (uint32_t i = 0; i < found.count; i++)
            best = GREATER(best, found.scores[i]);
    }
    return best;
}

static uint32_t chunked_fill(struct matcher *matcher, uint32_t from, uint32_t until, float floor,
                             struct matches *out)
{
    struct chunked_matcher *chunked = chunked_of(matcher);
    *out = (struct matches){chunked->out_rows, chunked->out_scores, 0};
    uint32_t next = chunks_start(chunked->section, from);
    uint32_t end = chunks_start(chunked->section, until);
    if (next >= end)
        return until;
    struct matches found;
    next = chunked->chunks->ops->fill(chunked->chunks, next, end, floor, &found);
    uint32_t row = from;
    for (uint32_t i = 0; i < found.count; i++) {
        row = row_of(chunked, found.rows[i], row);
        if (row >= until) {
            section_describe_damage(chunked->section, matcher->context->error);
            return UINT32_MAX;
        }
        add_match(out, row, found.scores[i]);
    }

    row = row_of(chunked, next, row);
    if (row >= until || chunks_start(chunked->section, row) == next)
        return row;
    float best = finish_row(chunked, row, floor, &next);
    if (best >= 0)
        add_match(out, row, best);
    return row_of(chunked, next, row + 1);
}

static void chunked_probe(struct matcher *matcher, const uint32_t *rows, uint32_t count,
                          float *scores)
{
    const struct chunked_matcher *chunked = chunked_of(matcher);
    uint32_t next = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t start = chunks_start(chunked->section, rows[i]);
        next = GREATER(next, start);
        scores[i] = finish_row(chunked, rows[i], NO_SCORE, &next);
    }
}

static float chunked_bound(struct matcher *matcher, uint32_t from, uint32_t until)
{
    const struct chunked_matcher *chunked = chunked_of(matcher);
    uint32_t start = chunks_start(chunked->section, from);
    uint32_t end = chunks_start(chunked->section, until);
    return start < end ? chunked->chunks->ops->bound(chunked->chunks, start, end) : NO_SCORE;
}

static uint32_t chunked_horizon(struct matcher *matcher, uint32_t from)
{
    const struct chunked_matcher *chunked = chunked_of(matcher);
    uint32_t start = chunks_start(chunked->section, from);
    if (start == text_section_of(chunked->section)->rows)
        return chunked->section->rows;
    uint32_t row = row_of(chunked, chunked->chunks->ops->horizon(chunked->chunks, start), from);
    return GREATER(row, from + 1);
}

static const struct matcher_ops chunked_ops = {
    .fill = chunked_fill,
    .probe = chunked_probe,
    .bound = chunked_bound,
    .horizon = chunked_horizon,
};

struct matcher *chunked_matcher_new(struct match_context *context, const struct query *query,
                                    bool scored)
{
    struct matcher *chunks = chunk_matcher_new(context, query, scored);
    struct chunked_matcher *chunked = chunks ? match_allocate(context, sizeof *chunked) : NULL;
    if (!chunked)
        return NULL;
    chunked->base = (struct matcher){&chunked_ops, context, LESSER(chunks->cost, context->rows)};
    chunked->chunks = chunks;
    chunked->section = segment_section(context->segment, query->field, REPRESENTATION_TEXT);
    return &chunked->base;
}
