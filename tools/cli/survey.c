#include "tools/cli/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "io/base/clock.h"
#include "io/file/directory.h"

static varve_status ask_daemon(const char *path, struct parsed *status, bool *answered,
                               varve_error *err)
{
    varve_client_options options = {.size = sizeof options, .no_private_daemon = true};
    AUTO(varve_client) *client = NULL;
    const char *json = NULL;
    TRY(varve_client_open(path, &options, &client, err));
    varve_status asked = varve_client_status(client, &json, err);
    *answered = asked != VARVE_UNAVAILABLE && asked != VARVE_DENIED && asked != VARVE_LIMIT;
    TRY(asked);
    return parsed_read(status, bytes_of(json), err);
}

static varve_status ask_reader(const struct command *command, struct parsed *status,
                               varve_error *err)
{
    AUTO(varve_snapshot) *snapshot = NULL;
    AUTO_STRING char *json = NULL;
    TRY(open_snapshot(command, &snapshot, err));
    TRY(varve_snapshot_status(snapshot, &json, err));
    return parsed_read(status, bytes_of(json), err);
}

static varve_status ask(const struct command *command, struct parsed *status, bool *daemon_is_up,
                        varve_error *err)
{
    bool answered = false;
    varve_status asked = ask_daemon(command->path, status, &answered, err);
    *daemon_is_up |= answered;
    return answered ? asked : ask_reader(command, status, err);
}

varve_status fetch_status(const struct command *command, struct parsed *status, varve_error *err)
{
    return ask(command, status, &(bool){false}, err);
}

varve_status scope_find(struct scope *scope, const struct command *command, varve_error *err)
{
    SCOPED(directory) directory = DIRECTORY_CLOSED;
    if (!realpath(command->path, scope->path))
        return fail_system(err, errno, "%s: cannot open", command->path);
    TRY(directory_open(&directory, AT_FDCWD, scope->path, command->path, err));
    varve_status found = directory_check_is_index(&directory, err);
    scope->verb = command->verb;
    scope->is_root = found == VARVE_NOT_FOUND;
    return scope->is_root ? VARVE_OK : found;
}

struct visit {
    struct survey *survey;
    const struct scope *scope;
};

static void look_at(const struct visit *visit, const char *path)
{
    struct survey *survey = visit->survey;
    struct command command = {.verb = visit->scope->verb, .path = path};
    struct sighting sighting = {0};
    snprintf(sighting.name, sizeof sighting.name, "%s", strrchr(path, '/') + 1);
    varve_status status = ask(&command, &sighting.status, &survey->daemon_is_up, &sighting.error);
    if (status != VARVE_OK)
        parsed_clear(&sighting.status);
    bool was_dropped = status == VARVE_DROPPED || access(path, F_OK) != 0;
    if (status != VARVE_OK && was_dropped && visit->scope->is_root)
        return;
    BUFFER_PUSH(&survey->sightings, sighting);
}

static void look_within_root(void *context, const char *name)
{
    const struct visit *visit = context;
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", visit->scope->path, name);
    look_at(visit, path);
}

/* A client always speaks of an index, but that there is no such index is an answer too. */
static bool daemon_answers(const char *root)
{
    char path[PATH_MAX + sizeof "/any"];
    snprintf(path, sizeof path, "%s/any", root);
    SCOPED(parsed) status = {0};
    bool answered = false;
    ask_daemon(path, &status, &answered, NULL);
    return answered;
}

void survey_take(struct survey *survey, const struct scope *scope)
{
    survey_clear(survey);
    struct visit visit = {survey, scope};
    if (scope->is_root)
        varve_list(scope->path, look_within_root, &visit, &survey->error);
    else
        look_at(&visit, scope->path);
    if (survey->sightings.size == 0)
        survey->daemon_is_up = daemon_answers(scope->path);
    buffer_check(&survey->sightings, &survey->error);
    survey->taken_us = monotonic_us();
}

void survey_clear(struct survey *survey)
{
    EACH_SIGHTING (sighting, survey)
        parsed_clear(&sighting->status);
    buffer_clear(&survey->sightings);
    *survey = (struct survey){0};
}
