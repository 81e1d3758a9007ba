/* Built against the installed reader library. It searches an index of the tests' books with filters
 * from the builder, and prints a line for each: the keys in order, or the error. */
#include <stdio.h>

#include <varve/reader.h>

static void show(varve_snapshot *snapshot, varve_filter *filter)
{
    const char *const sort[] = {"id", NULL};
    varve_request request = {
        .size = sizeof request, .limit = 10, .filter_tree = filter, .sort = sort};
    varve_results *results = NULL;
    varve_error err;
    if (varve_snapshot_search(snapshot, &request, &results, &err) != VARVE_OK)
        fputs(err.message, stdout);
    for (size_t i = 0; results && i < varve_results_count(results); i++)
        fputs(varve_results_hit(results, i)->key, stdout);
    putchar('\n');
    varve_results_free(results);
    varve_filter_free(filter);
}

int main(int argc, char **argv)
{
    varve_reader *reader = NULL;
    varve_snapshot *snapshot = NULL;
    if (argc != 2 || varve_reader_open(argv[1], NULL, &reader, NULL) != VARVE_OK ||
        varve_reader_snapshot(reader, &snapshot, NULL) != VARVE_OK)
        return 1;

    varve_value year = varve_value_i64(1990);
    varve_value keys[] = {varve_value_string("a"), varve_value_string("c"),
                          varve_value_string("b OR *")};
    show(snapshot, varve_filter_equal("year", year));
    show(snapshot, varve_filter_range("year", &year, false, NULL, false));
    show(snapshot, varve_filter_in("id", keys, 3));
    varve_filter *both[] = {varve_filter_in("id", keys, 2), varve_filter_exists("year")};
    show(snapshot, varve_filter_not(varve_filter_and(both, 2)));
    varve_filter *either[] = {varve_filter_equal("id", keys[1]), varve_filter_exists("year")};
    show(snapshot, varve_filter_or(either, 2));
    show(snapshot, varve_filter_equal("year", varve_value_bool(true)));
    show(snapshot, varve_filter_and(NULL, 0));

    varve_snapshot_release(snapshot);
    varve_reader_close(reader);
    return 0;
}
