#include "tools/cli/timings.h"

#include "io/report/totals.h"

static void read_timing(struct timing *timing, const struct json *event)
{
    timing->sum_us = json_member_u64(event, "sum_us");
    timing->amount = json_member_u64(event, "amount");
    size_t bucket = 0;
    for (const struct json *each = first_within(event, "buckets"); each; each = each->next) {
        timing->buckets[bucket] += whole_number(each);
        timing->count += whole_number(each);
        bucket = LESSER(bucket + 1, MOST_BUCKETS - 1);
    }
}

bool timings_read(struct timings *timings, const struct json *status)
{
    *timings = (struct timings){0};
    const struct json *activity = json_member(status, "activity");
    const struct json *bound = first_within(activity, "bounds_us");
    for (size_t i = 0; bound && i < MOST_BUCKETS - 1; i++, bound = bound->next)
        timings->bounds_us[i] = whole_number(bound);
    for (enum event event = 0; event < EVENT_KINDS; event++)
        read_timing(&timings->of[event], status_event(status, event_names[event]));
    return activity != NULL;
}

void timings_add(struct timings *sum, const struct timings *more)
{
    if (more->bounds_us[0] > 0)
        memcpy(sum->bounds_us, more->bounds_us, sizeof sum->bounds_us);
    for (enum event event = 0; event < EVENT_KINDS; event++) {
        sum->of[event].count += more->of[event].count;
        sum->of[event].sum_us += more->of[event].sum_us;
        sum->of[event].amount += more->of[event].amount;
        for (size_t i = 0; i < MOST_BUCKETS; i++)
            sum->of[event].buckets[i] += more->of[event].buckets[i];
    }
}

static bool take_away(uint64_t *number, uint64_t earlier)
{
    return !__builtin_sub_overflow(*number, earlier, number);
}

bool timings_subtract(struct timings *timings, const struct timings *earlier)
{
    struct timings rest = *timings;
    bool has_grown = true;
    for (enum event event = 0; event < EVENT_KINDS; event++) {
        has_grown &= take_away(&rest.of[event].count, earlier->of[event].count);
        has_grown &= take_away(&rest.of[event].sum_us, earlier->of[event].sum_us);
        has_grown &= take_away(&rest.of[event].amount, earlier->of[event].amount);
        for (size_t i = 0; i < MOST_BUCKETS; i++)
            has_grown &= take_away(&rest.of[event].buckets[i], earlier->of[event].buckets[i]);
    }
    if (has_grown)
        *timings = rest;
    return has_grown;
}

uint64_t timings_percentile_us(const struct timings *timings, enum event event, unsigned percent)
{
    const struct timing *timing = &timings->of[event];
    if (timing->count <= 1)
        return timing->count * timing->sum_us;
    uint64_t rank = divide_up(timing->count * percent, 100);
    size_t bucket = 0;
    for (; rank > timing->buckets[bucket]; bucket++)
        rank -= timing->buckets[bucket];
    uint64_t low_us = bucket > 0 ? timings->bounds_us[bucket - 1] : 0;
    uint64_t high_us = GREATER(timings->bounds_us[bucket], low_us);
    double within = ((double)rank - 0.5) / (double)timing->buckets[bucket];
    uint64_t estimate_us = low_us + (uint64_t)(within * (double)(high_us - low_us));
    /* This event and the slower ones cannot have taken more than all of them together. */
    uint64_t as_slow = timing->count - divide_up(timing->count * percent, 100) + 1;
    return LESSER(estimate_us, timing->sum_us / as_slow);
}
