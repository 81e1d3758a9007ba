#include "tools/benchmark/drivers/common/searches.h"

#include <inttypes.h>

#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"
#include "tools/benchmark/drivers/common/store.h"

#define AWAIT_TIMEOUT_NS (10000 * NS_PER_MS)

static varve_error error;

static struct buffer parse_requests(char **spellings)
{
    struct buffer requests = {0};
    for (; *spellings; spellings++) {
        struct request request = request_parse(*spellings);
        BUFFER_PUSH(&requests, request);
    }
    must(buffer_check(&requests, &error), &error);
    return requests;
}

static void reply_answer(const struct request *request)
{
    struct answer answer = {0};
    uint64_t tally = store_search(request, &answer);
    SCOPED(buffer) word = {0};
    buffer_printf(&word, "%" PRIu64 ";", request->action == ACTION_COUNT ? tally : 0);
    buffer_concat(&word, &answer.hits);
    buffer_u8(&word, ';');
    buffer_concat(&word, &answer.facets);
    buffer_clear(&answer.hits);
    buffer_clear(&answer.facets);
    AUTO_FREE char *text = NULL;
    must(buffer_take_string(&word, &text, &error), &error);
    reply_text(text);
}

void run_answer(char **spellings)
{
    for (; *spellings; spellings++) {
        struct request request = request_parse(*spellings);
        reply_answer(&request);
    }
}

/* Appends each request's time, and returns their tally. */
static uint64_t time_pass(const struct buffer *requests, struct buffer *times_ns)
{
    uint64_t tally = 0;
    for (size_t i = 0; i < BUFFER_COUNT(requests, struct request); i++) {
        uint64_t start_ns = monotonic_ns();
        tally += store_search(&BUFFER_ITEMS(requests, struct request)[i], NULL);
        buffer_u64(times_ns, monotonic_ns() - start_ns);
    }
    must(buffer_check(times_ns, &error), &error);
    return tally;
}

void run_search(char **arguments)
{
    SCOPED(buffer) requests = parse_requests(arguments + 1);
    SCOPED(buffer) times_ns = {0};
    uint64_t tally = 0;
    for (long passes = strtol(arguments[0], NULL, 10); passes > 0; passes--)
        tally += time_pass(&requests, &times_ns);
    for (size_t i = 0; i < BUFFER_COUNT(&times_ns, uint64_t); i++)
        reply_number(BUFFER_ITEMS(&times_ns, uint64_t)[i]);
    reply_number(tally);
}

static int compare_times(const void *left, const void *right)
{
    uint64_t left_ns = *(const uint64_t *)left;
    uint64_t right_ns = *(const uint64_t *)right;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

static void reply_percentiles(struct buffer *times_ns)
{
    static const size_t thousandths[] = {500, 990, 999, 1000};
    buffer_sort(times_ns, sizeof(uint64_t), compare_times);
    size_t last = BUFFER_COUNT(times_ns, uint64_t) - 1;
    for (size_t i = 0; i < COUNT_OF(thousandths); i++)
        reply_number(BUFFER_ITEMS(times_ns, uint64_t)[last * thousandths[i] / 1000]);
}

/* The times are summed up here, since the harness would need a core to parse so many. */
void run_search_for(char **arguments)
{
    uint64_t deadline_ns = monotonic_ns() + strtoull(arguments[0], NULL, 10) * NS_PER_MS;
    SCOPED(buffer) requests = parse_requests(arguments + 1);
    SCOPED(buffer) times_ns = {0};
    uint64_t passes = 0;
    uint64_t tally = 0;
    do {
        tally += time_pass(&requests, &times_ns);
        passes++;
    } while (monotonic_ns() < deadline_ns);
    reply_number(passes);
    reply_number(tally);
    reply_percentiles(&times_ns);
}

static void await_hit(const struct request *request, bool spins)
{
    uint64_t deadline_ns = monotonic_ns() + AWAIT_TIMEOUT_NS;
    while (store_search(request, NULL) == 0) {
        if (monotonic_ns() > deadline_ns)
            errx(EXIT_FAILURE, "%s never appeared", request->text);
        if (!spins)
            store_wait();
    }
}

void run_await(char **arguments)
{
    bool spins = strcmp(arguments[0], "spin") == 0;
    SCOPED(buffer) requests = parse_requests(arguments + 1);
    for (size_t i = 0; i < BUFFER_COUNT(&requests, struct request); i++) {
        await_hit(&BUFFER_ITEMS(&requests, struct request)[i], spins);
        reply_number(monotonic_ns());
    }
}
