#include "tools/benchmark/drivers/fts5/database.h"

#include <err.h>
#include <stdlib.h>

static sqlite3 *database;
static struct statement *prepared_statements;

static void check(int code)
{
    if (code != SQLITE_OK)
        errx(EXIT_FAILURE, "%s", sqlite3_errmsg(database));
}

void database_open(const char *path)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    check(sqlite3_open_v2(path, &database, flags, NULL));
}

void database_close(void)
{
    for (struct statement *each = prepared_statements; each; each = each->next) {
        sqlite3_finalize(each->handle);
        each->handle = NULL;
    }
    prepared_statements = NULL;
    check(sqlite3_close(database));
}

void execute(const char *sql)
{
    check(sqlite3_exec(database, sql, NULL, NULL, NULL));
}

int64_t last_inserted_row(void)
{
    return sqlite3_last_insert_rowid(database);
}

sqlite3_stmt *prepared(struct statement *statement)
{
    if (!statement->handle) {
        check(sqlite3_prepare_v2(database, statement->sql, -1, &statement->handle, NULL));
        statement->next = prepared_statements;
        prepared_statements = statement;
    }
    return statement->handle;
}

sqlite3_stmt *with_text(sqlite3_stmt *statement, int position, struct bytes text)
{
    check(sqlite3_bind_text(statement, position, (const char *)text.data, (int)text.size,
                            SQLITE_STATIC));
    return statement;
}

sqlite3_stmt *with_number(sqlite3_stmt *statement, int position, int64_t number)
{
    check(sqlite3_bind_int64(statement, position, number));
    return statement;
}

bool next_row(sqlite3_stmt *statement)
{
    if (sqlite3_step(statement) == SQLITE_ROW)
        return true;
    check(sqlite3_reset(statement));
    return false;
}

int64_t run(sqlite3_stmt *statement)
{
    int64_t value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    check(sqlite3_reset(statement));
    return value;
}
