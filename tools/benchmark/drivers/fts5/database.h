/* The one open SQLite database, and its statements. Each function exits if it fails. */
#pragma once

#include <sqlite3.h>

#include "io/base/bytes.h"

/* Set only `sql`. It is prepared when first used, and stays so until the database is closed. */
struct statement {
    const char *sql;
    sqlite3_stmt *handle;
    struct statement *next;
};

void database_open(const char *path);
void database_close(void);
void execute(const char *sql);
int64_t last_inserted_row(void);

sqlite3_stmt *prepared(struct statement *statement);
sqlite3_stmt *with_text(sqlite3_stmt *statement, int position, struct bytes text);
sqlite3_stmt *with_number(sqlite3_stmt *statement, int position, int64_t number);
/* After the last row, it leaves the statement ready for another use. */
bool next_row(sqlite3_stmt *statement);
/* Runs a statement, and returns its first value; zero if there is none. */
int64_t run(sqlite3_stmt *statement);
