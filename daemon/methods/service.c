/* org.varlink.service: how a generic client learns what the socket offers. */
#include "daemon/methods/methods.h"
#include "io/json/write.h"

/* The assembler includes each interface's own file, so the two cannot differ. */
#define EMBED(symbol, file)                                                                  \
    extern const char symbol[]; /* NOLINT(bugprone-macro-parentheses) */                     \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" VARVE_INTERFACES "/" file "\"\n" \
            ".byte 0\n.popsection")

EMBED(varve_interface, "io.varve.varlink");
EMBED(service_interface, "org.varlink.service.varlink");

static varve_status run_get_info(struct connection *connection, varve_error *err)
{
    (void)err;
    struct buffer *out = &connection->reply;
    json_write_text_member(out, "vendor", "Varve");
    json_write_text_member(out, "product", "varved");
    json_write_text_member(out, "version", VARVE_VERSION);
    json_write_text_member(out, "url", "");
    buffer_text(out, ",\"interfaces\":[\"io.varve\",\"org.varlink.service\"]");
    return VARVE_OK;
}

static varve_status run_get_description(struct connection *connection, varve_error *err)
{
    struct bytes name = json_member_text(connection->parameters, "interface");
    bool is_varve = bytes_are(name, "io.varve");
    if (is_varve || bytes_are(name, "org.varlink.service")) {
        json_write_text_member(&connection->reply, "description",
                               is_varve ? varve_interface : service_interface);
        return VARVE_OK;
    }
    connection->standard_error = "org.varlink.service.InterfaceNotFound";
    json_write_name(&connection->reply, bytes_of("interface"));
    json_write_string(&connection->reply, name);
    return fail(err, VARVE_NOT_FOUND, "no such interface");
}

static const struct json_rule description_rules[] = {{"interface", JSON_STRING, true}, {0}};

const struct method service_methods[] = {
    {"org.varlink.service.GetInfo", no_rules, run_get_info},
    {"org.varlink.service.GetInterfaceDescription", description_rules, run_get_description},
    {0},
};
