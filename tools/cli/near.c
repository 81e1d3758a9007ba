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

static struct bytes field_of(const char *option)
{
    return bytes_at(option, strcspn(option, "="));
}

/* NULL if the value names no file. */
static const char *path_of(const char *value)
{
    return value[0] == '@' ? value + 1 : NULL;
}

varve_status near_check_usage(const struct command *command, varve_error *err)
{
    uint64_t flags = command->given & (WITH_NEARNESS | WITH_FUSING);
    if (command->near_count == 0 && flags && !command_has(command, OPTION_REQUESTS))
        return fail(err, VARVE_INVALID, "--%s needs --near or --requests",
                    option_specs[__builtin_ctzll(flags)].name);
    const char *piped = is_piped(command->values[OPTION_REQUESTS]) ? "--requests" : NULL;
    for (size_t i = 1; i <= command->near_count; i++) {
        const char *option = command->nears[i].values[OPTION_NEAR];
        const char *value = value_of(option);
        if (!value || value[0] == '\0' || value[0] == '=' || strcmp(value, "@") == 0)
            return fail(err, VARVE_INVALID, "--near takes FIELD=JSON or FIELD=@FILE, not %s",
                        QUOTED(bytes_of(option)));
        if (!is_piped(path_of(value)))
            continue;
        if (piped)
            return fail(err, VARVE_INVALID, "--near and %s cannot both read standard input", piped);
        piped = "another --near";
    }
    return VARVE_OK;
}

/* A string, or an object with quoted names. */
static bool is_json(struct bytes text)
{
    return text.data[0] == '"' || (text.data[0] == '{' && holds(text, '"'));
}

static bool is_base64(struct bytes text)
{
    SCOPED(buffer) bits = {0};
    return base64_read(text, &bits);
}

/* Any other object is a sparse vector. */
static bool has_options(const struct json *json)
{
    JSON_EACH (member, json)
        if (is_among(member->name, "vector probes rerank exact combine weight"))
            return true;
    return false;
}

static varve_status write_json_members(struct bytes text, struct buffer *out, varve_error *err)
{
    SCOPED(parsed) json = {0};
    TRY(parsed_read(&json, text, err));
    if (!has_options(json.root)) {
        json_write_name(out, bytes_of("vector"));
        json_write_tree(out, json.root);
        return VARVE_OK;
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
    if (looks_sparse(text))
        return sparse_vector_read(text, out, err);
    if (!is_base64(text))
        return vector_read(text, out, &(struct vector_reading){0}, err);
    json_write_string(out, text);
    return VARVE_OK;
}

/* A request with this "near" alone, so that the flag has the same rules and messages as the
 * member. */
static varve_status read_option(const char *option, struct request_memory *memory,
                                const varve_near **near, varve_error *err)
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
    json_write_string(&text, field_of(option));
    TRY(write_near_members(trim(path_of(value) ? buffer_contents(&contents) : bytes_of(value)),
                           &text, err));
    buffer_text(&text, "}]}");
    TRY(buffer_check(&text, err));
    SCOPED(parsed) json = {0};
    varve_request request = {0};
    TRY(parsed_read(&json, buffer_contents(&text), err));
    TRY(request_apply_json(json.root, memory, &request, err));
    *near = request.near[0];
    return VARVE_OK;
}

static varve_status refuse_option(const char *option, const varve_error *cause, varve_error *err)
{
    struct bytes message = bytes_of(cause->message);
    take_prefix(&message, "near: ");
    bool is_file = access(value_of(option), F_OK) == 0;
    return fail(err, cause->status, "--near %s: %s%s", QUOTED(field_of(option)),
                (const char *)message.data, is_file ? "; write @ before a file's name" : "");
}

static bool applies(const struct near_flags *flags, enum option_id id, const struct json *own)
{
    return (flags->given & OPTION_BIT(id)) && !json_member(own, option_specs[id].name);
}

/* The members of `own`, which may be NULL, come before the flags. `read` lies in the request's
 * memory, which is the command's to change. */
static void apply_flags(const struct near_flags *flags, const struct json *own,
                        const varve_near *read)
{
    varve_near *near = (varve_near *)read;
    const char *combine = flags->values[OPTION_COMBINE];
    if (applies(flags, OPTION_PROBES, own))
        near->probes = flags->numbers[OPTION_PROBES];
    if (applies(flags, OPTION_RERANK, own))
        near->rerank = flags->numbers[OPTION_RERANK];
    if (applies(flags, OPTION_EXACT, own))
        near->exact = true;
    if (applies(flags, OPTION_WEIGHT, own))
        near->has_weight = option_read_weight(flags->values[OPTION_WEIGHT], &near->weight);
    if (applies(flags, OPTION_COMBINE, own))
        near->combine = strcmp(combine, "sum") == 0   ? VARVE_COMBINE_SUM
                        : strcmp(combine, "avg") == 0 ? VARVE_COMBINE_AVG
                                                      : VARVE_COMBINE_MAX;
}

static void apply_fusing(const struct command *command, varve_request *request)
{
    const char *fusion = command->values[OPTION_FUSION];
    const char *weight = command->values[OPTION_TEXT_WEIGHT];
    if (fusion && strcmp(fusion, "weighted") == 0)
        request->fusion = VARVE_FUSION_WEIGHTED;
    request->candidates = command->numbers[OPTION_CANDIDATES];
    request->has_text_weight = weight && option_read_weight(weight, &request->text_weight);
}

varve_status near_options_apply(const struct command *command, struct request_memory *memory,
                                varve_request *request, varve_error *err)
{
    apply_fusing(command, request);
    const varve_near **next =
        arena_zeroed(&memory->strings, (command->near_count + 1) * sizeof(const varve_near *));
    if (!next)
        return fail_memory(err);
    request->near = next;
    for (size_t i = 1; i <= command->near_count; i++, next++) {
        const char *option = command->nears[i].values[OPTION_NEAR];
        varve_error cause;
        if (read_option(option, memory, next, &cause) != VARVE_OK)
            return refuse_option(option, &cause, err);
        apply_flags(&command->nears[0], NULL, *next);
        apply_flags(&command->nears[i], NULL, *next);
    }
    return VARVE_OK;
}

void near_apply_defaults(const struct command *command, const struct json *json,
                         varve_request *request)
{
    const varve_near *const *near = request->near;
    for (const struct json *own = first_within(json, "near"); own; own = own->next, near++) {
        apply_flags(&command->nears[0], own, *near);
        for (size_t i = 1; i <= command->near_count; i++)
            if (bytes_are(field_of(command->nears[i].values[OPTION_NEAR]), (*near)->field))
                apply_flags(&command->nears[i], own, *near);
    }
}
