/* bench-clients INDEX FILE CLIENTS: upserts each line of the file in a commit of its own, from that
 * many threads, each with its own connection to the daemon. Prints, as JSON, the nanoseconds that
 * all of it took, and the generation of each commit. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include <varve/client.h>

#include "io/base/buffer.h"
#include "tools/benchmark/drivers/common/measure.h"

#define MOST_CLIENTS 256

struct upsert {
    char *json;
    uint64_t generation;
};

static struct buffer upserts;
static atomic_size_t next_upsert;
static pthread_barrier_t start;

static void read_upserts(const char *path)
{
    varve_error error;
    FILE *file = fopen(path, "re");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        struct upsert upsert = {.json = strndup(line, strcspn(line, "\n"))};
        if (!upsert.json)
            err(EXIT_FAILURE, "%s", path);
        BUFFER_PUSH(&upserts, upsert);
    }
    if (ferror(file))
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    must(buffer_check(&upserts, &error), &error);
}

static varve_client *connected_client(const char *index)
{
    varve_error error;
    varve_client *client;
    varve_client_options options = {.size = sizeof options, .no_private_daemon = true};
    must(varve_client_open(index, &options, &client, &error), &error);
    /* An empty commit, so that connecting and opening the index are not timed. */
    must(varve_client_commit(client, NULL, &error), &error);
    return client;
}

/* Clients take from one list, so that all of them are busy until the end. */
static void *commit_upserts(void *client)
{
    varve_error error;
    pthread_barrier_wait(&start);
    for (size_t at; (at = next_upsert++) < BUFFER_COUNT(&upserts, struct upsert);) {
        struct upsert *upsert = &BUFFER_ITEMS(&upserts, struct upsert)[at];
        const varve_commit *commit;
        must(varve_client_upsert(client, upsert->json, strlen(upsert->json), &error), &error);
        must(varve_client_commit(client, &commit, &error), &error);
        upsert->generation = commit->generation;
    }
    return client;
}

static uint64_t time_clients(const char *index, unsigned count)
{
    pthread_t threads[MOST_CLIENTS];
    void *clients[MOST_CLIENTS];
    if (pthread_barrier_init(&start, NULL, count + 1) != 0)
        errx(EXIT_FAILURE, "cannot make a barrier");
    for (unsigned i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, commit_upserts, connected_client(index)) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    }
    /* Read first, since the clients may keep this thread off the processor once they run. */
    uint64_t start_ns = monotonic_ns();
    pthread_barrier_wait(&start);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], &clients[i]);
    uint64_t took_ns = monotonic_ns() - start_ns;
    for (unsigned i = 0; i < count; i++)
        varve_client_close(clients[i]);
    return took_ns;
}

int main(int argc, char **argv)
{
    unsigned long count = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
    if (count < 1 || count > MOST_CLIENTS)
        errx(2, "usage: bench-clients INDEX FILE CLIENTS, with 1 to %d clients", MOST_CLIENTS);
    read_upserts(argv[2]);
    printf("{\"ns\":%" PRIu64 ",\"generations\":[", time_clients(argv[1], (unsigned)count));
    for (size_t i = 0; i < BUFFER_COUNT(&upserts, struct upsert); i++) {
        const struct upsert *upsert = &BUFFER_ITEMS(&upserts, struct upsert)[i];
        printf("%s%" PRIu64, i > 0 ? "," : "", upsert->generation);
    }
    puts("]}");
    return EXIT_SUCCESS;
}
