/* The methods that make an index, add to its schema, and drop it. */
#include "daemon/commit/fields.h"
#include "daemon/methods/methods.h"
#include "io/schema/parse.h"

static varve_status run_create(struct connection *connection, varve_error *err)
{
    AUTO(served_index) *index = NULL;
    AUTO(schema) *schema = NULL;
    TRY(call_get_index(connection, &index, err));
    TRY(schema_parse(json_member(connection->parameters, "schema"), &schema, err));
    TRY(index_create(&connection->catalog->root, index_name(index), schema, err));
    json_write_number_member(&connection->reply, "generation", FIRST_GENERATION);
    return VARVE_OK;
}

static varve_status run_drop(struct connection *connection, varve_error *err)
{
    AUTO(served_index) *index = NULL;
    TRY(call_get_index_to_change(connection, &index, err));
    TRY(turns_wait(index_turns(index), &(struct turn){0}, connection->wire.fd, err));
    varve_status status = index_close_and_drop(index, err);
    turns_end(index_turns(index));
    return status;
}

static varve_status add_fields(struct connection *connection, struct served_index *index,
                               varve_error *err)
{
    struct writer *writer = NULL;
    uint64_t generation = 0;
    TRY(index_use(index, true, &writer, err));
    varve_status status =
        writer_add_fields(writer, json_member(connection->parameters, "schema"), &generation, err);
    index_end_use(index);
    json_write_number_member(&connection->reply, "generation", generation);
    return status;
}

static varve_status run_add_fields(struct connection *connection, varve_error *err)
{
    AUTO(served_index) *index = NULL;
    TRY(call_get_index_to_change(connection, &index, err));
    TRY(turns_wait(index_turns(index), &(struct turn){0}, connection->wire.fd, err));
    varve_status status = add_fields(connection, index, err);
    turns_end(index_turns(index));
    return status;
}

static const struct json_rule schema_rules[] = {
    {"index", JSON_STRING, true}, {"schema", JSON_OBJECT, true}, {0}};

const struct method index_methods[] = {
    {"io.varve.Create", schema_rules, run_create},
    {"io.varve.AddFields", schema_rules, run_add_fields},
    {"io.varve.Drop", index_rules, run_drop},
    {0},
};
