/* The methods that the sockets offer, as ipc/varlink/io.varve.varlink defines them. A new one is a
 * row in one of these tables. */
#pragma once

#include "daemon/server/connection.h"
#include "io/json/write.h"

struct method {
    const char *name;
    const struct json_rule *parameters;
    /* Writes the members of the reply. */
    varve_status (*run)(struct connection *connection, varve_error *err);
};

/* Each ends with a NULL name. search.sock offers only the last four. */
extern const struct method transaction_methods[];
extern const struct method index_methods[];
extern const struct method job_methods[];
extern const struct method rescue_methods[];
extern const struct method search_methods[];
extern const struct method watch_methods[];
extern const struct method status_methods[];
extern const struct method service_methods[];

extern const struct json_rule no_rules[];
extern const struct json_rule index_rules[];

/* The index that the call names, if this connection may know of it. */
varve_status call_get_index(struct connection *connection, struct served_index **index,
                            varve_error *err);

/* The same for a call that may have to wait for the index's transaction, which must not be the
 * caller's own. */
varve_status call_get_index_to_change(struct connection *connection, struct served_index **index,
                                      varve_error *err);

/* False if the index's directory is closed to those who may use this connection's socket. */
bool call_may_read(const struct connection *connection, const char *name);

/* `*number` is left alone if the parameter is absent. */
varve_status call_read_number(const struct connection *connection, const char *name, uint64_t least,
                              uint64_t most, uint64_t *number, varve_error *err);

/* Writes the member "status". `writer` is NULL unless the caller is using it. */
varve_status call_write_status(struct connection *connection, struct served_index *index,
                               struct writer *writer, varve_error *err);

/* Sends a long call's progress now and then. */
struct reporter {
    struct connection *connection;
    uint64_t next_us;
};

/* `job` is 0 for work that has no ticket. */
void reporter_send(struct reporter *reporter, uint64_t job, uint64_t done_bytes,
                   uint64_t total_bytes);
