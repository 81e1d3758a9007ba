/* The status of one index, or of every index in a root: the daemon's account if one answers, else
 * what a reader can see. It starts no daemon, and holds no pin or connection once it returns. */
#pragma once

#include <limits.h>

#include "tools/cli/handles.h"

varve_status fetch_status(const struct command *command, struct parsed *status, varve_error *err);

/* What a ROOT|INDEX operand named when the command began. */
struct scope {
    /* A copy, which outlasts the command's own. */
    char path[PATH_MAX];
    const struct verb *verb;
    bool is_root;
};

varve_status scope_find(struct scope *scope, const struct command *command, varve_error *err);

struct sighting {
    char name[NAME_MAX + 1];
    /* Its root is NULL if the index cannot be read, and then `error` says why. */
    struct parsed status;
    varve_error error;
};

struct survey {
    /* Of struct sighting, in order of name. */
    struct buffer sightings;
    bool daemon_is_up;
    uint64_t taken_us;
    /* Set if the root cannot be listed. */
    varve_error error;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name that is being declared.
#define EACH_SIGHTING(each, survey)                                                         \
    for (struct sighting *each = BUFFER_ITEMS(&(survey)->sightings, struct sighting);       \
         (each) && (uint8_t *)(each) < (survey)->sightings.data + (survey)->sightings.size; \
         (each)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Replaces whatever `survey` held. */
void survey_take(struct survey *survey, const struct scope *scope);
void survey_clear(struct survey *survey);
