/* Opening the libraries' handles for a command, and releasing them at the end of a scope. */
#pragma once

#include <varve/client.h>
#include <varve/reader.h>

#include "io/json/tree.h"
#include "tools/cli/command.h"

DEFINE_AUTO(varve_client, varve_client_close)
DEFINE_AUTO(varve_reader, varve_reader_close)
DEFINE_AUTO(varve_snapshot, varve_snapshot_release)
DEFINE_AUTO(varve_results, varve_results_free)
DEFINE_AUTO(varve_iterator, varve_iterator_free)

/* For a string that the reader library returned. */
#define AUTO_STRING CLEANUP(string_cleanup)

static inline void string_cleanup(char **string)
{
    varve_free(*string);
}

/* Closing it waits for a private daemon's maintenance, so print the result first. */
varve_status open_client(struct command *command, varve_client **client, varve_error *err);

varve_status open_reader(const struct command *command, bool follow, varve_reader **reader,
                         varve_error *err);

/* The newest generation, for a verb that needs no other. */
varve_status open_snapshot(const struct command *command, varve_snapshot **snapshot,
                           varve_error *err);

/* A JSON text, and the parser that owns its tree. */
struct parsed {
    struct json_parser *parser;
    const struct json *root;
};

/* Replaces any earlier tree. */
varve_status parsed_read(struct parsed *parsed, struct bytes text, varve_error *err);
varve_status parsed_read_schema(struct parsed *parsed, varve_snapshot *snapshot, varve_error *err);
void parsed_clear(struct parsed *parsed);
