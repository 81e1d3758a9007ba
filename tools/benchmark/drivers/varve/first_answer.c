/* bench-first-answer INDEX QUERY: a new reader's time to its first answer, and its private memory,
 * as JSON. It links nothing but the reader library, since the whole process is measured. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include <varve/reader.h>

#include "io/base/bytes.h"
#include "io/base/cleanup.h"
#include "tools/benchmark/drivers/common/measure.h"

#define ROLLUP_PATH "/proc/self/smaps_rollup"

struct memory {
    long private_dirty_kib;
    long anonymous_kib;
};

static long rollup_value(const char *rollup, const char *label)
{
    const char *found = strstr(rollup, label);
    if (!found)
        errx(EXIT_FAILURE, "%s lacks the line %s", ROLLUP_PATH, label);
    return strtol(found + strlen(label), NULL, 10);
}

/* Without stdio, which would start the heap on the reader's behalf. */
static struct memory read_memory(void)
{
    char rollup[2048] = {0};
    AUTO_CLOSE int fd = open(ROLLUP_PATH, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, rollup, sizeof rollup - 1) < 0)
        err(EXIT_FAILURE, "%s", ROLLUP_PATH);
    return (struct memory){
        .private_dirty_kib = rollup_value(rollup, "Private_Dirty:"),
        .anonymous_kib = rollup_value(rollup, "Anonymous:"),
    };
}

static size_t count_documents(const varve_results *results)
{
    size_t documents = 0;
    for (size_t i = 0; i < varve_results_count(results); i++)
        documents += varve_results_hit(results, i)->document_size > strlen("{}");
    return documents;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: bench-first-answer INDEX QUERY");
    varve_reader *reader;
    varve_snapshot *snapshot;
    varve_results *results;
    varve_error error;
    varve_request request = {.size = sizeof request, .query = argv[2], .limit = TOP_HITS};

    struct memory before = read_memory();
    uint64_t start_ns = monotonic_ns();
    must(varve_reader_open(argv[1], NULL, &reader, &error), &error);
    must(varve_reader_snapshot(reader, &snapshot, &error), &error);
    must(varve_snapshot_search(snapshot, &request, &results, &error), &error);
    uint64_t took_ns = monotonic_ns() - start_ns;
    struct memory after = read_memory();

    printf("{\"ns\":%" PRIu64 ",\"documents\":%zu,", took_ns, count_documents(results));
    printf("\"private_dirty_kib\":%ld,\"private_dirty_growth_kib\":%ld,", after.private_dirty_kib,
           after.private_dirty_kib - before.private_dirty_kib);
    printf("\"anonymous_kib\":%ld,\"anonymous_growth_kib\":%ld}\n", after.anonymous_kib,
           after.anonymous_kib - before.anonymous_kib);
    varve_results_free(results);
    varve_snapshot_release(snapshot);
    varve_reader_close(reader);
    return EXIT_SUCCESS;
}
