/* SQLite FTS5 for the C driver. `texts` indexes and stores the bodies, `keys` finds a key's row,
 * and `columns`, if there are any, holds the other fields. */
#include "tools/benchmark/drivers/common/store.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "io/json/tree.h"
#include "tools/benchmark/drivers/common/measure.h"
#include "tools/benchmark/drivers/fts5/database.h"

#define NAP_NS (10 * NS_PER_US)

static struct statement find_key = {.sql = "SELECT rowid FROM keys WHERE key = ?"};
static struct statement add_key = {.sql = "INSERT INTO keys(key) VALUES (?)"};
static struct statement remove_key = {.sql = "DELETE FROM keys WHERE rowid = ?"};
static struct statement add_text = {.sql = "INSERT INTO texts(rowid, body) VALUES (?, ?)"};
static struct statement remove_text = {.sql = "DELETE FROM texts WHERE rowid = ?"};
static struct statement set_columns = {.sql = "REPLACE INTO columns VALUES (?, ?, ?, ?)"};
static struct statement remove_columns = {.sql = "DELETE FROM columns WHERE row = ?"};
static struct statement count_rows = {.sql = "SELECT count(*) FROM texts"};
static struct statement count_column_tables = {
    .sql = "SELECT count(*) FROM sqlite_schema WHERE name = 'columns'",
};

static struct json_parser *parser;
static bool keeps_columns;

static void open_database(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/index.db", folder);
    database_open(path);
    execute("PRAGMA busy_timeout = 10000;"
            "PRAGMA synchronous = FULL;"
            "PRAGMA cache_size = -262144;"
            "PRAGMA mmap_size = 2147483648;"
            "PRAGMA secure_delete = OFF;");
    /* Or a nap would last 50 µs longer than it was asked to. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    parser = json_parser_new(0);
    if (!parser)
        errx(EXIT_FAILURE, "out of memory");
}

const char *store_version(void)
{
    return sqlite3_libversion();
}

/* A new index keeps the rollback journal, which writes a bulk load once where WAL writes twice. */
void store_create(const char *path, bool has_columns)
{
    if (mkdir(path, 0777) != 0)
        err(EXIT_FAILURE, "%s", path);
    open_database(path);
    execute("CREATE TABLE keys(row INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);"
            "CREATE VIRTUAL TABLE texts USING fts5(body, tokenize = ascii);"
            "INSERT INTO texts(texts, rank) VALUES ('hashsize', 67108864);");
    keeps_columns = has_columns;
    if (has_columns) {
        execute("CREATE TABLE columns(row INTEGER PRIMARY KEY, price INTEGER, category TEXT,"
                "                     brand TEXT);"
                "CREATE INDEX by_price ON columns(price);"
                "CREATE INDEX by_category ON columns(category);"
                "CREATE INDEX by_brand ON columns(brand);");
    }
}

void store_open(const char *path)
{
    open_database(path);
    execute("PRAGMA journal_mode = WAL");
    keeps_columns = run(prepared(&count_column_tables)) > 0;
}

void store_close(void)
{
    database_close();
    json_parser_free(parser);
}

void store_begin(void)
{
    execute("BEGIN");
}

static void write_columns(int64_t row, const struct json *document)
{
    sqlite3_stmt *statement = with_number(prepared(&set_columns), 1, row);
    with_number(statement, 2, (int64_t)json_member_u64(document, "price"));
    with_text(statement, 3, json_member_text(document, "category"));
    with_text(statement, 4, json_member_text(document, "brand"));
    run(statement);
}

void store_upsert(struct bytes json)
{
    varve_error error;
    const struct json *document;
    must(json_parse(parser, json, &document, &error), &error);
    struct bytes key = json_member_text(document, "id");
    int64_t row = run(with_text(prepared(&find_key), 1, key));
    if (row != 0) {
        run(with_number(prepared(&remove_text), 1, row));
    } else {
        run(with_text(prepared(&add_key), 1, key));
        row = last_inserted_row();
    }
    run(with_text(with_number(prepared(&add_text), 1, row), 2, json_member_text(document, "body")));
    if (keeps_columns)
        write_columns(row, document);
}

void store_delete(struct bytes key)
{
    int64_t row = run(with_text(prepared(&find_key), 1, key));
    run(with_number(prepared(&remove_key), 1, row));
    run(with_number(prepared(&remove_text), 1, row));
    if (keeps_columns)
        run(with_number(prepared(&remove_columns), 1, row));
}

void store_commit(void)
{
    execute("COMMIT");
}

/* It has no content hash. */
uint64_t store_unchanged(void)
{
    return 0;
}

void store_merge(void)
{
    execute("INSERT INTO texts(texts) VALUES ('optimize')");
}

void store_compact(void)
{
    store_merge();
}

const char *store_shape(void)
{
    static char live_rows[sizeof "-9223372036854775808"];
    snprintf(live_rows, sizeof live_rows, "%" PRId64, run(prepared(&count_rows)));
    return live_rows;
}

/* Nothing tells another process of a commit, so it can only look again soon. */
void store_wait(void)
{
    sleep_until(monotonic_ns() + NAP_NS);
}
