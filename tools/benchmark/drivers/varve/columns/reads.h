/* Summing up a column: once, or again and again in threads while it changes. */
#pragma once

#include <varve/reader.h>

/* The stats of a column over the rows that hold a word, or over all if it is NULL. */
varve_results *read_stats(varve_snapshot *snapshot, const char *column, const char *word);

void readers_start(varve_reader *reader, size_t count, const char *column, const char *word);
/* Replies with the number of queries, then the count and sum that each generation gave. */
void readers_stop(void);
