/* A search request from JSON, for the command and the daemon. It uses only the public interface,
 * and stays out of libvarve-reader, which has no JSON parser. */
#pragma once

#include <varve/reader.h>

#include "io/base/arena.h"
#include "io/json/tree.h"

#define DEFAULT_HIT_LIMIT 10

/* What a request points to. */
struct request_memory {
    struct arena strings;
    varve_filter *tree;
};

/* Makes it ready for another request. */
void request_memory_reset(struct request_memory *memory);
void request_memory_clear(struct request_memory *memory);

/* Replaces the members that `json` gives, and keeps the rest. It refuses to replace a filter. */
varve_status request_apply_json(const struct json *json, struct request_memory *memory,
                                varve_request *request, varve_error *err);
