/* Upserting and deleting the rows that a file lists, one number a line. Neither commits. */
#pragma once

#include <varve/client.h>

#include "tools/benchmark/drivers/varve/vectors/vector_file.h"

void upsert_rows(varve_client *client, const char *list_path, const struct vector_file *vectors);
void delete_rows(varve_client *client, const char *list_path);
