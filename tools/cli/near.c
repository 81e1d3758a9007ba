#include "tools/cli/near.h"

#include "io/base/base64.h"
#include "io/json/write.h"
#include "tools/cli/handles.h"
#include "tools/input/lines.h"
#include "tools/input/text.h"
#include "tools/input/vectors.h"

static bool is_piped(const char *path)
{
    return path && is_standard_input(path);
}

/* What follows FIELD=. It is the first sign that counts, since base64 may end with others. */
static const char *value_of(const char *option)
{
    const char *sign = strchr(option, '=');
    return sign && sign > option ? sign + 1 : NULL;
}

/* NULL if the value names no file. */
static const char *path_of(const char *value)
{
    return value[0] == '@' ? value + 1 : NULL;
}

varve_status near_check_usage(const struct command *command, varve_error *err)
{
    const char *option = command->values[OPTION_NEAR];
    uint64_t flags = command->given & WITH_NEARNESS;
    if (!option && flags && !command_has(command, OPTION_REQUESTS))
        return fail(err, VARVE_INVALID, "--%s needs --near or --requests",
                    option_specs[__builtin_ctzll(flags)].name);
    if (!option)
        return VARVE_OK;
    const char *value = value_of(option);
    if (!value || value[0] == '\0' || value[0] == '=' || strcmp(value, "@") == 0)
        return fail(err, VARVE_INVALID, "--near takes FIELD=JSON or FIELD=@FILE, not %s",
                    QUOTED(bytes_of(option)));
    if (is_piped(path_of(value)) && is_piped(command->values[OPTION_REQUESTS]))
        return fail(err, VARVE_INVALID, "--near and --requests cannot both read standard input");
    return VARVE_OK;
}

/* Braces with no name inside them are PostgreSQL's. */
static bool is_json(struct bytes text)
{
    return text.data[0] == '"' || (text.data[0] == '{' && holds(text, '"'));
}

static bool is_base64(struct bytes text)
{
    SCOPED(buffer) bits = {0};
    return base64_read(text, &bits);
}

static varve_status write_json_members(struct bytes text, struct buffer *out, varve_error *err)
{
    SCOPED(parsed) json = {0};
    TRY(parsed_read(&json, text, err));
    if (json.root->type != JSON_OBJECT) {
        json_write_name(out, bytes_of("vector"));
        json_write_tree(out, json.root);
    }
    JSON_EACH (member, json.root) {
        json_write_name(out, member->name);
        json_write_tree(out, member);
    }
    return VARVE_OK;
}

static varve_status write_near_members(struct bytes text, struct buffer *out, varve_error *err)
{
    if (text.size == 0)
        return fail(err, VARVE_INVALID, "there is no vector");
    if (is_json(text))
        return write_json_members(text, out, err);
    json_write_name(out, bytes_of("vector"));
    if (!is_base64(text))
        return vector_read(text, out, &(struct vector_reading){0}, err);
    json_write_string(out, text);
    return VARVE_OK;
}

/* A request with "near" alone, so that the flag has the same rules and messages as the member. */
static varve_status read_option(const char *option, struct parsed *request, varve_error *err)
{
    const char *value = value_of(option);
    SCOPED(lines) file = {0};
    SCOPED(buffer) contents = {0};
    if (path_of(value)) {
        TRY(lines_open(&file, path_of(value), err));
        TRY(lines_read_all(&file, "a vector", &contents, err));
    }
    SCOPED(buffer) text = {0};
    buffer_text(&text, "{\"near\":[{\"field\":");
    json_write_string(&text, bytes_at(option, (size_t)(value - 1 - option)));
    TRY(write_near_members(trim(path_of(value) ? buffer_contents(&contents) : bytes_of(value)),
                           &text, err));
    buffer_text(&text, "}]}");
    TRY(buffer_check(&text, err));
    return parsed_read(request, buffer_contents(&text), err);
}

static bool applies(const struct command *command, enum option_id id, const struct json *own)
{
    return command_has(command, id) && !json_member(own, option_specs[id].name);
}

/* The members of `own`, which may be NULL, come before the flags. `read` lies in the request's
 * memory, which is the command's to change. */
static void apply_flags(const struct command *command, const struct json *own,
                        const varve_near *read)
{
    varve_near *near = (varve_near *)read;
    const char *combine = command->values[OPTION_COMBINE];
    if (applies(command, OPTION_PROBES, own))
        near->probes = command->numbers[OPTION_PROBES];
    if (applies(command, OPTION_RERANK, own))
        near->rerank = command->numbers[OPTION_RERANK];
    if (applies(command, OPTION_EXACT, own))
        near->exact = true;
    if (applies(command, OPTION_COMBINE, own))
        near->combine = strcmp(combine, "sum") == 0   ? VARVE_COMBINE_SUM
                        : strcmp(combine, "avg") == 0 ? VARVE_COMBINE_AVG
                                                      : VARVE_COMBINE_MAX;
}

varve_status near_option_apply(const struct command *command, struct request_memory *memory,
                               varve_request *request, varve_error *err)
{
    const char *option = command->values[OPTION_NEAR];
    if (!option)
        return VARVE_OK;
    SCOPED(parsed) json = {0};
    varve_error cause;
    varve_status status = read_option(option, &json, &cause);
    if (status != VARVE_OK)
        return fail(err, status, "--near: %s%s", cause.message,
                    access(value_of(option), F_OK) == 0 ? "; write @ before a file's name" : "");
    TRY(request_apply_json(json.root, memory, request, err));
    apply_flags(command, NULL, request->near[0]);
    return VARVE_OK;
}

void near_apply_defaults(const struct command *command, const struct json *json,
                         varve_request *request)
{
    size_t place = 0;
    for (const struct json *own = first_within(json, "near"); own; own = own->next)
        apply_flags(command, own, request->near[place++]);
}
