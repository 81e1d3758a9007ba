#include "tools/cli/origins.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/base/cursor.h"

/* A shorter run of even steps is not worth an entry of its own. */
#define LEAST_EVEN_RUN 32
#define MOST_LISTED_STEPS 1024

struct run {
    uint64_t first_position;
    struct origin first;
    /* Lines from one operation to the next; or, if `is_listed`, where they begin in `steps`. */
    uint64_t step;
    bool is_listed;
};

struct refused {
    uint64_t position;
    struct refusal refusal;
};

static bool extend_run(struct origins *origins, struct run *run, struct origin origin)
{
    if (run->first.file != origin.file || origin.line < origins->last_line)
        return false;
    uint64_t step = origin.line - origins->last_line;
    uint64_t length = origins->count - run->first_position;
    if (length == 1)
        run->step = step;
    if (!run->is_listed && step == run->step)
        return true;
    if (length >= (run->is_listed ? MOST_LISTED_STEPS : LEAST_EVEN_RUN))
        return false;
    if (!run->is_listed) {
        size_t start = origins->steps.size;
        for (uint64_t i = 1; i < length; i++)
            buffer_varint(&origins->steps, run->step);
        run->step = start;
        run->is_listed = true;
    }
    buffer_varint(&origins->steps, step);
    return true;
}

varve_status origins_add(struct origins *origins, struct origin origin, varve_error *err)
{
    struct run *runs = BUFFER_ITEMS(&origins->runs, struct run);
    size_t run_count = BUFFER_COUNT(&origins->runs, struct run);
    struct run run = {.first_position = origins->count, .first = origin};
    if (run_count == 0 || !extend_run(origins, &runs[run_count - 1], origin))
        BUFFER_PUSH(&origins->runs, run);
    origins->count++;
    origins->last_line = origin.line;
    TRY(buffer_check(&origins->steps, err));
    return buffer_check(&origins->runs, err);
}

static uint64_t line_at(const struct origins *origins, const struct run *run, uint64_t position)
{
    uint64_t line = run->first.line;
    if (!run->is_listed)
        return line + (position - run->first_position) * run->step;
    struct cursor in = cursor_over(bytes_from(buffer_contents(&origins->steps), run->step));
    for (uint64_t at = run->first_position; at < position; at++)
        line += cursor_varint(&in);
    return line;
}

struct origin origins_find(const struct origins *origins, uint64_t position)
{
    if (position >= origins->count)
        return (struct origin){0};
    const struct run *runs = BUFFER_ITEMS(&origins->runs, struct run);
    size_t low = 0;
    size_t high = BUFFER_COUNT(&origins->runs, struct run);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (runs[middle].first_position <= position)
            low = middle;
        else
            high = middle;
    }
    return (struct origin){runs[low].first.file, line_at(origins, &runs[low], position)};
}

varve_status origins_refuse_next(struct origins *origins, struct refusal refusal, varve_error *err)
{
    refusal.message = (const char *)arena_copy(&origins->messages, bytes_of(refusal.message)).data;
    struct refused refused = {origins->count, refusal};
    BUFFER_PUSH(&origins->refusals, refused);
    return refusal.message ? buffer_check(&origins->refusals, err) : fail_memory(err);
}

static int compare_position(const void *position, const void *refused)
{
    return ORDER(*(const uint64_t *)position, ((const struct refused *)refused)->position);
}

const struct refusal *origins_find_refusal(const struct origins *origins, uint64_t position)
{
    const struct refused *found =
        bsearch(&position, buffer_contents(&origins->refusals).data,
                BUFFER_COUNT(&origins->refusals, struct refused), sizeof *found, compare_position);
    return found ? &found->refusal : NULL;
}

void origins_advance(struct origins *origins)
{
    buffer_reset(&origins->runs);
    buffer_reset(&origins->steps);
    buffer_reset(&origins->refusals);
    arena_reset(&origins->messages);
    origins->earlier += origins->count;
    origins->count = 0;
}

struct place origin_place(struct origin origin)
{
    struct place place = {"--where"};
    if (origin.file)
        snprintf(place.text, sizeof place.text, "%s:%" PRIu64, origin.file, origin.line);
    else if (origin.line != WHERE_LINE)
        snprintf(place.text, sizeof place.text, "key %" PRIu64, origin.line);
    return place;
}

void origins_clear(struct origins *origins)
{
    buffer_clear(&origins->runs);
    buffer_clear(&origins->steps);
    buffer_clear(&origins->refusals);
    arena_clear(&origins->messages);
    *origins = (struct origins){0};
}
