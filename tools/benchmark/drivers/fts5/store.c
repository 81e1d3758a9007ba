/* SQLite FTS5 for the C driver. `texts` indexes and stores the bodies; `keys` finds a key's row. */
#include "tools/benchmark/drivers/common/store.h"

#include <inttypes.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

#include "io/json/tree.h"
#include "tools/benchmark/drivers/common/measure.h"

enum statement {
    FIND_KEY,
    ADD_KEY,
    REMOVE_KEY,
    ADD_TEXT,
    REMOVE_TEXT,
    COUNT_ROWS,
    COUNT_MATCHES,
    BEST_MATCHES,
    STATEMENT_COUNT,
};

static const char *const statement_texts[STATEMENT_COUNT] = {
    [FIND_KEY] = "SELECT rowid FROM keys WHERE key = ?",
    [ADD_KEY] = "INSERT INTO keys(key) VALUES (?)",
    [REMOVE_KEY] = "DELETE FROM keys WHERE rowid = ?",
    [ADD_TEXT] = "INSERT INTO texts(rowid, body) VALUES (?, ?)",
    [REMOVE_TEXT] = "DELETE FROM texts WHERE rowid = ?",
    [COUNT_ROWS] = "SELECT count(*) FROM texts",
    [COUNT_MATCHES] = "SELECT count(*) FROM texts(?)",
    /* With a limit, this is faster than ORDER BY rank, which sorts every match. */
    [BEST_MATCHES] = "SELECT rowid, bm25(texts) AS score FROM texts(?) ORDER BY score LIMIT ?",
};

static sqlite3 *database;
static sqlite3_stmt *statements[STATEMENT_COUNT];
static struct json_parser *parser;

static void check(int code)
{
    if (code != SQLITE_OK)
        errx(EXIT_FAILURE, "%s", sqlite3_errmsg(database));
}

static void execute(const char *sql)
{
    check(sqlite3_exec(database, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *with_text(sqlite3_stmt *statement, int position, struct bytes text)
{
    check(sqlite3_bind_text(statement, position, (const char *)text.data, (int)text.size,
                            SQLITE_STATIC));
    return statement;
}

static sqlite3_stmt *with_row(sqlite3_stmt *statement, int64_t row)
{
    check(sqlite3_bind_int64(statement, 1, row));
    return statement;
}

/* Runs a statement, and returns its first value; zero if there is none. */
static int64_t run(sqlite3_stmt *statement)
{
    int64_t value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    check(sqlite3_reset(statement));
    return value;
}

static void open_database(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/index.db", folder);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    check(sqlite3_open_v2(path, &database, flags, NULL));
    execute("PRAGMA synchronous = FULL;"
            "PRAGMA cache_size = -262144;"
            "PRAGMA mmap_size = 1073741824;"
            "PRAGMA secure_delete = OFF;");
    parser = json_parser_new(0);
    if (!parser)
        errx(EXIT_FAILURE, "out of memory");
}

static void prepare_statements(void)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        check(sqlite3_prepare_v2(database, statement_texts[i], -1, &statements[i], NULL));
    check(sqlite3_bind_int(statements[BEST_MATCHES], 2, TOP_HITS));
}

const char *store_version(void)
{
    return sqlite3_libversion();
}

/* A new index keeps the rollback journal, which writes a bulk load once where WAL writes twice. */
void store_create(const char *path)
{
    if (mkdir(path, 0777) != 0)
        err(EXIT_FAILURE, "%s", path);
    open_database(path);
    execute("CREATE TABLE keys(row INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);"
            "CREATE VIRTUAL TABLE texts USING fts5(body, tokenize = ascii);"
            "INSERT INTO texts(texts, rank) VALUES ('hashsize', 67108864);");
    prepare_statements();
}

void store_open(const char *path)
{
    open_database(path);
    execute("PRAGMA journal_mode = WAL");
    prepare_statements();
}

void store_close(void)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(statements[i]);
    check(sqlite3_close(database));
    json_parser_free(parser);
}

void store_begin(void)
{
    execute("BEGIN");
}

void store_upsert(struct bytes json)
{
    varve_error error;
    const struct json *document;
    must(json_parse(parser, json, &document, &error), &error);
    struct bytes key = json_member_text(document, "id");
    int64_t row = run(with_text(statements[FIND_KEY], 1, key));
    if (row != 0) {
        run(with_row(statements[REMOVE_TEXT], row));
    } else {
        run(with_text(statements[ADD_KEY], 1, key));
        row = sqlite3_last_insert_rowid(database);
    }
    run(with_text(with_row(statements[ADD_TEXT], row), 2, json_member_text(document, "body")));
}

void store_delete(struct bytes key)
{
    int64_t row = run(with_text(statements[FIND_KEY], 1, key));
    run(with_row(statements[REMOVE_KEY], row));
    run(with_row(statements[REMOVE_TEXT], row));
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
    snprintf(live_rows, sizeof live_rows, "%" PRId64, run(statements[COUNT_ROWS]));
    return live_rows;
}

uint64_t store_count(const char *query)
{
    return (uint64_t)run(with_text(statements[COUNT_MATCHES], 1, bytes_of(query)));
}

uint64_t store_top(const char *query)
{
    sqlite3_stmt *statement = with_text(statements[BEST_MATCHES], 1, bytes_of(query));
    uint64_t hits = 0;
    while (sqlite3_step(statement) == SQLITE_ROW)
        hits++;
    check(sqlite3_reset(statement));
    return hits;
}
