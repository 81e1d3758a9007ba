#include "tools/benchmark/drivers/common/request.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static const char *const action_names[] = {
    [ACTION_COUNT] = "count",
    [ACTION_RANK] = "rank",
    [ACTION_SORT] = "sort",
    [ACTION_FACET] = "facet",
    NULL,
};

static const char *take_part(char **rest)
{
    const char *part = strsep(rest, ";");
    if (!part)
        errx(EXIT_FAILURE, "a request has too few parts");
    return part;
}

static const char *null_if_empty(const char *part)
{
    return *part ? part : NULL;
}

static enum action action_named(const char *name)
{
    for (size_t i = 0; action_names[i]; i++) {
        if (strcmp(action_names[i], name) == 0)
            return (enum action)i;
    }
    errx(EXIT_FAILURE, "unknown action %s", name);
}

struct request request_parse(char *spelling)
{
    struct request request = {.action = action_named(take_part(&spelling))};
    request.limit = (uint32_t)strtoul(take_part(&spelling), NULL, 10);
    if (strcmp(take_part(&spelling), "0") != 0)
        errx(EXIT_FAILURE, "this engine has only one plan");
    request.category = null_if_empty(take_part(&spelling));
    const char *least_price = take_part(&spelling);
    request.has_prices = *least_price != '\0';
    request.least_price = strtoll(least_price, NULL, 10);
    request.most_price = strtoll(take_part(&spelling), NULL, 10);
    request.text = null_if_empty(take_part(&spelling));
    return request;
}
