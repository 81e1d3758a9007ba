/* A file that holds a schema, for `create` and `schema --add`. */
#pragma once

#include <varve/client.h>

#include "tools/input/lines.h"

struct schema_file {
    struct lines lines;
    struct buffer text;
};

typedef varve_status schema_call(varve_client *client, const char *json, size_t size,
                                 uint64_t *generation, varve_error *err);

/* "-" is standard input. */
varve_status schema_file_read(struct schema_file *file, const char *path, varve_error *err);

/* If the schema is refused, the message names the file. `generation` may be NULL. */
varve_status schema_file_send(const struct schema_file *file, varve_client *client,
                              schema_call *call, uint64_t *generation, varve_error *err);

void schema_file_clear(struct schema_file *file);
