#include "tools/benchmark/drivers/varve/columns/reads.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "io/base/buffer.h"
#include "tools/benchmark/drivers/common/commands.h"
#include "tools/benchmark/drivers/common/measure.h"

#define MOST_READERS 16

struct reading {
    pthread_t thread;
    uint64_t queries;
    /* Words of the reply, with tabs between. */
    struct buffer answers;
};

static struct {
    varve_reader *reader;
    char *column;
    char *word;
    atomic_bool must_stop;
    size_t count;
    struct reading each[MOST_READERS];
} readers;

varve_results *read_stats(varve_snapshot *snapshot, const char *column, const char *word)
{
    const char *const columns[] = {column, NULL};
    varve_request request = {.size = sizeof request, .query = word, .stats = columns};
    varve_results *results;
    varve_error error;
    must(varve_snapshot_search(snapshot, &request, &results, &error), &error);
    return results;
}

static void note_answer(struct buffer *answers, const varve_stats *stats)
{
    buffer_printf(answers, "%s%" PRIu64 " %s", answers->size > 0 ? "\t" : "", stats->count,
                  stats->sum);
}

static void *keep_reading(void *context)
{
    struct reading *reading = context;
    uint64_t generation = UINT64_MAX;
    do {
        varve_error error;
        varve_snapshot *snapshot;
        must(varve_reader_snapshot(readers.reader, &snapshot, &error), &error);
        varve_results *results = read_stats(snapshot, readers.column, readers.word);
        if (varve_snapshot_generation(snapshot) != generation)
            note_answer(&reading->answers, varve_results_stats(results, 0));
        generation = varve_snapshot_generation(snapshot);
        reading->queries++;
        varve_results_free(results);
        varve_snapshot_release(snapshot);
    } while (!atomic_load(&readers.must_stop));
    return NULL;
}

void readers_start(varve_reader *reader, size_t count, const char *column, const char *word)
{
    if (count > MOST_READERS)
        errx(EXIT_FAILURE, "%zu readers are more than the limit of %d", count, MOST_READERS);
    readers.reader = reader;
    readers.column = strdup(column);
    readers.word = strdup(word);
    if (!readers.column || !readers.word)
        err(EXIT_FAILURE, "cannot start the readers");
    readers.count = count;
    atomic_store(&readers.must_stop, false);
    for (size_t i = 0; i < count; i++) {
        readers.each[i] = (struct reading){0};
        if (pthread_create(&readers.each[i].thread, NULL, keep_reading, &readers.each[i]) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    }
}

void readers_stop(void)
{
    atomic_store(&readers.must_stop, true);
    uint64_t queries = 0;
    for (size_t i = 0; i < readers.count; i++) {
        pthread_join(readers.each[i].thread, NULL);
        queries += readers.each[i].queries;
    }
    reply_number(queries);
    for (size_t i = 0; i < readers.count; i++) {
        varve_error error;
        AUTO_FREE char *answers = NULL;
        must(buffer_take_string(&readers.each[i].answers, &answers, &error), &error);
        reply_text(answers);
    }
    free(readers.column);
    free(readers.word);
}
