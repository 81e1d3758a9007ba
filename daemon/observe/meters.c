#include "daemon/observe/meters.h"

#include <inttypes.h>

#include "io/json/write.h"

#ifdef VARVE_PROBES
#include <sys/sdt.h>
#else
#define DTRACE_PROBE4(provider, probe, index, duration, amount, name) \
    ((void)(index), (void)(duration), (void)(amount), (void)(name))
#endif

static const char *const mishap_names[MISHAP_COUNT] = {
    [MISHAP_FAILED_COMMIT] = "failed_commits",
    [MISHAP_REJECTED_OPERATION] = "rejected_operations",
    [MISHAP_FAILED_JOB] = "failed_jobs",
};

static const uint32_t bounds_us[TALLY_BOUNDS] = {
    25,      50,      100,     250,      500,      1000,     2500,
    5000,    10000,   25000,   50000,    100000,   250000,   500000,
    1000000, 2500000, 5000000, 10000000, 25000000, 50000000, 100000000,
};

#define FIRE(probe) DTRACE_PROBE4(varve, probe, index, duration_us, amount, name)

/* A probe's name must be spelt where it stands. Until a tracer attaches, each is one no-op. */
static void fire_probe(enum event event, const char *index, uint64_t duration_us, uint64_t amount)
{
    const char *name = event_names[event];
    switch (event) {
    case EVENT_WAIT:
        FIRE(wait);
        break;
    case EVENT_STAGE:
        FIRE(stage);
        break;
    case EVENT_BUILD:
        FIRE(build);
        break;
    case EVENT_STALL:
        FIRE(stall);
        break;
    case EVENT_COMMIT:
        FIRE(commit);
        break;
    case EVENT_SYNC:
        FIRE(sync);
        break;
    case EVENT_PUBLISH:
        FIRE(publish);
        break;
    case EVENT_PINS:
        FIRE(pins);
        break;
    case EVENT_RETIRE:
        FIRE(retire);
        break;
    case EVENT_SEARCH:
        FIRE(search);
        break;
    default:
        FIRE(job);
    }
}

void meters_record(struct meters *meters, enum event event, uint64_t started_us, uint64_t amount)
{
    if (!meters)
        return;
    uint64_t duration_us = monotonic_us() - started_us;
    uint32_t bucket =
        search_u32(bounds_us, TALLY_BOUNDS, (uint32_t)LESSER(duration_us, UINT32_MAX));
    struct tally *tally = &meters->tallies[event];
    atomic_fetch_add_explicit(&tally->buckets[bucket], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->sum_us, duration_us, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->amount, amount, memory_order_relaxed);
    fire_probe(event, meters->index, duration_us, amount);
}

void meters_reset(struct meters *meters)
{
    for (enum event event = 0; meters && event < EVENT_KINDS; event++) {
        struct tally *tally = &meters->tallies[event];
        tally->sum_us = 0;
        tally->amount = 0;
        for (size_t i = 0; i < COUNT_OF(tally->buckets); i++)
            tally->buckets[i] = 0;
    }
    for (enum mishap mishap = 0; meters && mishap < MISHAP_COUNT; mishap++)
        meters->mishaps[mishap] = 0;
}

static void write_item(uint64_t number, struct buffer *out)
{
    json_write_comma(out);
    buffer_printf(out, "%" PRIu64, number);
}

/* The count is that of the buckets as they were read, so the two agree while events go on. */
static void write_tally(const struct tally *tally, struct buffer *out)
{
    uint64_t count = 0;
    buffer_text(out, "{\"buckets\":[");
    for (size_t i = 0; i < COUNT_OF(tally->buckets); i++) {
        uint64_t in_bucket = tally->buckets[i];
        write_item(in_bucket, out);
        count += in_bucket;
    }
    buffer_u8(out, ']');
    json_write_number_member(out, "count", count);
    json_write_number_member(out, "sum_us", tally->sum_us);
    json_write_number_member(out, "amount", tally->amount);
    buffer_u8(out, '}');
}

void meters_write_json(const struct meters *meters, struct buffer *out)
{
    if (!meters)
        return;
    buffer_text(out, ",\"activity\":{\"bounds_us\":[");
    for (size_t i = 0; i < TALLY_BOUNDS; i++)
        write_item(bounds_us[i], out);
    buffer_u8(out, ']');
    for (enum mishap mishap = 0; mishap < MISHAP_COUNT; mishap++)
        json_write_number_member(out, mishap_names[mishap], meters->mishaps[mishap]);
    buffer_text(out, ",\"events\":{");
    for (enum event event = 0; event < EVENT_KINDS; event++) {
        json_write_name(out, bytes_of(event_names[event]));
        write_tally(&meters->tallies[event], out);
    }
    buffer_text(out, "}}");
}
