#include "tools/cli/origins.h"

#include <inttypes.h>
#include <stdio.h>

struct run {
    uint64_t first_position;
    struct origin first;
    /* Lines from one operation to the next; 0 while the run has only one. */
    uint64_t step;
};

static uint64_t line_at(const struct run *run, uint64_t position)
{
    return run->first.line + (position - run->first_position) * run->step;
}

static bool extend_run(struct run *run, uint64_t position, struct origin origin)
{
    if (run->first.file != origin.file || origin.line <= run->first.line)
        return false;
    if (run->step == 0)
        run->step = origin.line - run->first.line;
    return line_at(run, position) == origin.line;
}

varve_status origins_add(struct origins *origins, struct origin origin, varve_error *err)
{
    struct run *runs = BUFFER_ITEMS(&origins->runs, struct run);
    size_t run_count = BUFFER_COUNT(&origins->runs, struct run);
    uint64_t position = origins->count++;
    if (run_count > 0 && extend_run(&runs[run_count - 1], position, origin))
        return VARVE_OK;
    struct run run = {.first_position = position, .first = origin};
    BUFFER_PUSH(&origins->runs, run);
    return buffer_check(&origins->runs, err);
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
    return (struct origin){runs[low].first.file, line_at(&runs[low], position)};
}

void origins_advance(struct origins *origins)
{
    buffer_reset(&origins->runs);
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
    *origins = (struct origins){0};
}
