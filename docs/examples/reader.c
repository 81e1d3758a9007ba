/* Searches a Varve index in this process, and prints the best hits. No daemon is needed.
 *
 *     cc reader.c -o reader $(pkg-config --cflags --libs varve-reader)
 *     ./reader indexes/books 'red fox'
 */
#include <inttypes.h>
#include <stdio.h>

#include <varve/reader.h>

static void print_hits(const varve_results *results)
{
    printf("matches: %" PRIu64 "\n", varve_results_total(results));
    for (size_t i = 0; i < varve_results_count(results); i++) {
        const varve_hit *hit = varve_results_hit(results, i);
        printf("%.3f %s\n", hit->score, hit->document);
    }
}

/* A server would keep its reader open, and call this for each request, from any thread. */
static varve_status search(varve_reader *reader, const char *text, varve_error *err)
{
    /* The snapshot is the newest generation, and stays as it is whatever writers do. */
    varve_snapshot *snapshot = NULL;
    varve_status status = varve_reader_snapshot(reader, &snapshot, err);
    if (status != VARVE_OK)
        return status;

    varve_request request = {.size = sizeof request, .text = text, .limit = 10, .count = true};
    varve_results *results = NULL;
    status = varve_snapshot_search(snapshot, &request, &results, err);
    /* A held snapshot keeps old files on disk, and the results no longer need it. */
    varve_snapshot_release(snapshot);
    if (status != VARVE_OK)
        return status;

    print_hits(results);
    varve_results_free(results);
    return VARVE_OK;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "Usage: reader INDEX TEXT\n");
        return 2;
    }

    varve_error err;
    varve_reader *reader = NULL;
    varve_status status = varve_reader_open(argv[1], NULL, &reader, &err);
    if (status == VARVE_OK)
        status = search(reader, argv[2], &err);
    varve_reader_close(reader);

    if (status != VARVE_OK) {
        fprintf(stderr, "reader: %s\n", err.message);
        return 1;
    }
    return 0;
}
