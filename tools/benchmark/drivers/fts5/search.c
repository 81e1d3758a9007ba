/* FTS5's searches. In each statement ?1 is the text, ?2 the limit, and the rest a filter. */
#include "tools/benchmark/drivers/common/store.h"
#include "tools/benchmark/drivers/fts5/database.h"

/* A cross join keeps the text in the outer loop. Inside, it would be searched anew for each row. */
#define MATCHES " FROM texts(?1) CROSS JOIN columns ON row = texts.rowid "
#define SCORED "SELECT texts.rowid, bm25(texts) AS score"
/* With a limit, this is faster than ORDER BY rank, which sorts every match. */
#define BEST " ORDER BY score LIMIT ?2"
#define COMMONEST " GROUP BY category ORDER BY 2 DESC LIMIT ?2"

static struct statement count_matches = {.sql = "SELECT count(*) FROM texts(?1)"};
static struct statement first_rows = {.sql = "SELECT row FROM keys LIMIT ?2"};
static struct statement best = {.sql = SCORED " FROM texts(?1)" BEST};
static struct statement best_in_category = {.sql = SCORED MATCHES "WHERE category = ?3" BEST};
static struct statement best_in_prices = {
    .sql = SCORED MATCHES "WHERE price BETWEEN ?3 AND ?4" BEST,
};
static struct statement cheapest = {.sql = "SELECT row" MATCHES "ORDER BY price LIMIT ?2"};
static struct statement cheapest_of_all = {
    .sql = "SELECT row FROM columns ORDER BY price LIMIT ?2",
};
static struct statement categories = {.sql = "SELECT category, count(*)" MATCHES COMMONEST};
static struct statement categories_of_all = {
    .sql = "SELECT category, count(*) FROM columns" COMMONEST,
};
static struct statement key_of_row = {.sql = "SELECT key FROM keys WHERE row = ?"};

static sqlite3_stmt *bound(struct statement *statement, const struct request *request)
{
    sqlite3_stmt *handle = with_number(prepared(statement), 2, request->limit);
    if (request->text)
        with_text(handle, 1, bytes_of(request->text));
    if (request->category)
        with_text(handle, 3, bytes_of(request->category));
    if (request->has_prices)
        with_number(with_number(handle, 3, request->least_price), 4, request->most_price);
    return handle;
}

static struct statement *hits_statement(const struct request *request)
{
    if (request->action == ACTION_SORT)
        return request->text ? &cheapest : &cheapest_of_all;
    if (request->category)
        return &best_in_category;
    if (request->has_prices)
        return &best_in_prices;
    return request->text ? &best : &first_rows;
}

static void spell_key(int64_t row, struct buffer *hits)
{
    sqlite3_stmt *statement = with_number(prepared(&key_of_row), 1, row);
    while (next_row(statement))
        buffer_printf(hits, " %s", sqlite3_column_text(statement, 0));
}

static uint64_t find_hits(const struct request *request, struct answer *answer)
{
    sqlite3_stmt *statement = bound(hits_statement(request), request);
    uint64_t count = 0;
    for (; next_row(statement); count++) {
        if (answer)
            spell_key(sqlite3_column_int64(statement, 0), &answer->hits);
    }
    return count;
}

static uint64_t find_facets(const struct request *request, struct answer *answer)
{
    sqlite3_stmt *statement = bound(request->text ? &categories : &categories_of_all, request);
    uint64_t count = 0;
    for (; next_row(statement); count++) {
        if (answer) {
            buffer_printf(&answer->facets, " %s:%lld", sqlite3_column_text(statement, 0),
                          sqlite3_column_int64(statement, 1));
        }
    }
    return count;
}

uint64_t store_search(const struct request *request, struct answer *answer)
{
    if (request->action == ACTION_COUNT)
        return (uint64_t)run(with_text(prepared(&count_matches), 1, bytes_of(request->text)));
    uint64_t tally = find_hits(request, answer);
    if (request->action == ACTION_FACET)
        tally += find_facets(request, answer);
    return tally;
}
