#include "tools/cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "io/base/limits.h"

#define DIGITS "0123456789"
#define MS_PER_SECOND 1000
#define MOST_SECONDS 1000000

const struct option_spec option_specs[OPTION_IDS] = {
    [OPTION_SCHEMA] = {.name = "schema",
                       .kind = TAKES_TEXT,
                       .placeholder = "FILE",
                       .help = "The schema, as JSON"},
    [OPTION_ADD] = {.name = "add",
                    .kind = TAKES_TEXT,
                    .placeholder = "FILE",
                    .help = "First add the fields of the schema in FILE"},
    [OPTION_KEYS] = {.name = "keys",
                     .kind = TAKES_TEXT,
                     .placeholder = "FILE",
                     .help = "Also read keys from FILE, one a line, unquoted"},
    [OPTION_WHERE] = {.name = "where",
                      .kind = TAKES_FILTER,
                      .placeholder = "EXPR",
                      .help = "Also delete every document that passes EXPR"},
    [OPTION_SOFT] = {.name = "soft", .help = "Only hide them, so that `undelete` can undo it"},
    [OPTION_KEY] = {.name = "key",
                    .kind = TAKES_TEXT,
                    .placeholder = "FIELD",
                    .help = "The key of an inferred schema"},
    [OPTION_PRUNE] = {.name = "prune",
                      .excludes = WITH_BATCHING,
                      .help = "Also delete every key that the input lacks"},
    [OPTION_KEEP] = {.name = "keep",
                     .kind = TAKES_LIST,
                     .placeholder = "A,B",
                     .help = "Keep these columns' present values"},
    [OPTION_SKIP_BAD] = {.name = "skip-bad", .help = "Take the good records, and list the bad"},
    [OPTION_CHECKPOINT] = {.name = "checkpoint",
                           .kind = TAKES_CHECKPOINT,
                           .placeholder = "NAME=N",
                           .excludes = WITH_BATCHING,
                           .help = "Store N, or do nothing if NAME has reached it"},
    [OPTION_COMMIT_EVERY] = {.name = "commit-every",
                             .kind = TAKES_NUMBER,
                             .least = 1,
                             .placeholder = "N",
                             .help = "Commit after each N records"},
    [OPTION_COMMIT_INTERVAL] = {.name = "commit-interval",
                                .kind = TAKES_SECONDS,
                                .least = 1,
                                .placeholder = "SECONDS",
                                .help = "Commit this soon after a record arrives"},
    [OPTION_FORMAT] = {.name = "format",
                       .kind = TAKES_CHOICE,
                       .placeholder = "jsonl|json|csv|tsv|plain-tsv",
                       .help = "Default: by name, or content"},
    [OPTION_ENCODING] = {.name = "encoding",
                         .kind = TAKES_TEXT,
                         .placeholder = "NAME",
                         .help = "One that `iconv -l` lists (default: UTF-8)"},
    [OPTION_DELIMITER] = {.name = "delimiter",
                          .kind = TAKES_CHARACTER,
                          .placeholder = "CHARACTER",
                          .help = "What parts a table's cells (default: detected)"},
    [OPTION_HEADER_LINE] = {.name = "header-line",
                            .kind = TAKES_NUMBER,
                            .least = 1,
                            .placeholder = "N",
                            .help = "The line of a table's header (default: detected)"},
    [OPTION_DATE_ORDER] = {.name = "date-order",
                           .kind = TAKES_CHOICE,
                           .placeholder = "dmy|mdy",
                           .help = "How to read 01/02/2024"},
    [OPTION_DECIMAL] = {.name = "decimal",
                        .kind = TAKES_CHOICE,
                        .placeholder = "point|comma",
                        .help = "The decimal mark, which says how to read 1,234"},
    [OPTION_LOSSY] = {.name = "lossy", .help = "Export even though unstored fields are left out"},
    [OPTION_QUERY] = {.name = "query",
                      .kind = TAKES_TEXT,
                      .placeholder = "EXPR",
                      .help = "The strict query language, in place of TEXT"},
    [OPTION_PLAIN] = {.name = "plain",
                      .excludes = WITH(QUERY),
                      .help = "TEXT is words only, with no operators"},
    [OPTION_MATCH] = {.name = "match",
                      .kind = TAKES_CHOICE,
                      .placeholder = "any|all",
                      .help = "How many words of TEXT a hit needs (default: any)"},
    [OPTION_PREFIX] = {.name = "prefix",
                       .excludes = WITH(QUERY),
                       .help = "The last word of TEXT may be unfinished"},
    [OPTION_TYPOS] = {.name = "typos",
                      .excludes = WITH(QUERY),
                      .help = "The words of TEXT may be misspelt"},
    [OPTION_HIGHLIGHT] = {.name = "highlight",
                          .help = "Show where hits match, as a terminal does anyway"},
    [OPTION_NEAR] = {.name = "near",
                     .kind = TAKES_TEXT,
                     .placeholder = "FIELD=JSON",
                     .help = "Rank by how near FIELD's vectors are to this one"},
    [OPTION_PROBES] = {.name = "probes",
                       .kind = TAKES_NUMBER,
                       .placeholder = "N",
                       .help = "Scan N leaves, or superblocks (default: chosen)"},
    [OPTION_RERANK] = {.name = "rerank",
                       .kind = TAKES_NUMBER,
                       .placeholder = "N",
                       .help = "Score N candidates exactly (default: chosen)"},
    [OPTION_EXACT] = {.name = "exact", .help = "Score every vector, so that none is missed"},
    [OPTION_COMBINE] = {.name = "combine",
                        .kind = TAKES_CHOICE,
                        .placeholder = "max|sum|avg",
                        .help = "How a document's vectors score (default: max)"},
    [OPTION_WEIGHT] = {.name = "weight",
                       .kind = TAKES_WEIGHT,
                       .placeholder = "W",
                       .help = "A --near's share in a fusion (default: 1)"},
    [OPTION_TEXT_WEIGHT] = {.name = "text-weight",
                            .kind = TAKES_WEIGHT,
                            .placeholder = "W",
                            .help = "The share of TEXT or --query (default: 1)"},
    [OPTION_FUSION] = {.name = "fusion",
                       .kind = TAKES_CHOICE,
                       .placeholder = "rrf|weighted",
                       .help = "Fuse by ranks or by scores (default: rrf)"},
    [OPTION_CANDIDATES] = {.name = "candidates",
                           .kind = TAKES_NUMBER,
                           .least = 1,
                           .most = MAX_FUSION_CANDIDATES,
                           .placeholder = "N",
                           .help = "Fuse the best N of each branch (default: 100)"},
    [OPTION_FILTER] = {.name = "filter",
                       .kind = TAKES_FILTER,
                       .placeholder = "EXPR",
                       .help = "Only the documents that pass EXPR"},
    [OPTION_SOFT_DELETED] = {.name = "soft-deleted", .help = "Soft-deleted documents match too"},
    [OPTION_SORT] = {.name = "sort",
                     .kind = TAKES_LIST,
                     .placeholder = "A,B:desc",
                     .help = "Order by these columns (default: by score)"},
    [OPTION_LIMIT] = {.name = "limit",
                      .kind = TAKES_NUMBER,
                      .placeholder = "N",
                      .help = "Return at most N hits (default: 10)"},
    [OPTION_OFFSET] = {.name = "offset",
                       .kind = TAKES_NUMBER,
                       .placeholder = "N",
                       .help = "Skip the best N hits"},
    [OPTION_COUNT] = {.name = "count", .help = "Also count every match"},
    [OPTION_FACET] = {.name = "facet",
                      .kind = TAKES_LIST,
                      .placeholder = "A,B",
                      .help = "Also count these columns' commonest values"},
    [OPTION_FACET_LIMIT] = {.name = "facet-limit",
                            .kind = TAKES_NUMBER,
                            .least = 1,
                            .placeholder = "N",
                            .help = "At most N values for each facet (default: 10)"},
    [OPTION_STATS] = {.name = "stats",
                      .kind = TAKES_LIST,
                      .placeholder = "A,B",
                      .help = "Also give these columns' count, min, max and sum"},
    [OPTION_FIELDS] = {.name = "fields",
                       .kind = TAKES_LIST,
                       .placeholder = "A,B",
                       .help = "The members to return (default: all but vectors)"},
    [OPTION_SEARCH_FIELDS] = {.name = "search-fields",
                              .kind = TAKES_LIST,
                              .placeholder = "A,B",
                              .help = "The text fields to search (default: all)"},
    [OPTION_EXHAUSTIVE] = {.name = "exhaustive",
                           .help = "Score every match; the same answer, only slower"},
    [OPTION_TIMEOUT_MS] = {.name = "timeout-ms",
                           .kind = TAKES_NUMBER,
                           .least = 1,
                           .placeholder = "N",
                           .help = "Fail rather than search for longer than this"},
    [OPTION_REQUESTS] = {.name = "requests",
                         .kind = TAKES_TEXT,
                         .placeholder = "FILE",
                         .excludes = WITH(QUERY),
                         .help = "Answer one JSON request a line, each at once"},
    [OPTION_SAME_SNAPSHOT] = {.name = "same-snapshot",
                              .needs = WITH(REQUESTS),
                              .help = "Answer every request from the starting generation"},
    [OPTION_REPAIR] = {.name = "repair",
                       .help = "Set damaged segments aside, and say what is lost"},
    [OPTION_INTERVAL] = {.name = "interval",
                         .kind = TAKES_SECONDS,
                         .least = 10,
                         .placeholder = "SECONDS",
                         .help = "Look this often (default: 1)"},
    [OPTION_FRAMES] = {.name = "frames",
                       .kind = TAKES_NUMBER,
                       .least = 1,
                       .placeholder = "N",
                       .help = "Print N frames, one after another, and end"},
    [OPTION_COMPACT] = {.name = "compact", .help = "Drop dead rows in the same pass"},
    [OPTION_SEGMENT] = {.name = "segment",
                        .kind = TAKES_TEXT,
                        .placeholder = "ID",
                        .help = "Only this segment, as `varve status` names it"},
    [OPTION_MEMORY_BUDGET_MB] = {.name = "memory-budget-mb",
                                 .kind = TAKES_NUMBER,
                                 .least = 1,
                                 .placeholder = "N",
                                 .help = "Work within N MiB (default: the daemon's setting)"},
    [OPTION_TIMEOUT] = {.name = "timeout",
                        .kind = TAKES_SECONDS,
                        .placeholder = "SECONDS",
                        .help = "Wait this long for readers (default: for ever)"},
    [OPTION_BUDGET] = {.name = "budget",
                       .kind = TAKES_SECONDS,
                       .least = 1,
                       .placeholder = "SECONDS",
                       .help = "The time for each segment (default: no limit)"},
    [OPTION_JSON] = {.name = "json", .help = "Print one JSON value a line, for scripts"},
    [OPTION_HELP] = {.name = "help", .help = "Show this help"},
    [OPTION_VERSION] = {.name = "version", .help = "Show the version"},
};

enum option_id option_find(struct bytes name)
{
    enum option_id id = 0;
    while (id < OPTION_IDS && !bytes_are(name, option_specs[id].name))
        id++;
    return id;
}

static bool is_choice(const char *choices, const char *value)
{
    for (;;) {
        size_t size = strcspn(choices, "|");
        if (bytes_are(bytes_at(choices, size), value))
            return true;
        if (choices[size] == '\0')
            return false;
        choices += size + 1;
    }
}

bool option_read_whole(const char *value, uint64_t *number)
{
    /* strtoull alone would also take spaces and a minus sign. */
    if (value[0] == '\0' || value[strspn(value, DIGITS)] != '\0')
        return false;
    errno = 0;
    *number = strtoull(value, NULL, 10);
    return errno == 0;
}

static bool read_number(const char *value, uint32_t least, uint32_t most, uint32_t *number)
{
    uint64_t read = 0;
    bool is_whole = option_read_whole(value, &read);
    *number = (uint32_t)read;
    return is_whole && read >= least && read <= most;
}

static bool read_decimal(const char *value, double most, double *number)
{
    char *end = NULL;
    *number = strtod(value, &end);
    return value[strspn(value, DIGITS ".")] == '\0' && end > value && !*end && *number <= most;
}

bool option_read_weight(const char *value, float *weight)
{
    double read = 0;
    if (!read_decimal(value, MAX_BOOST, &read))
        return false;
    *weight = (float)read;
    return true;
}

static bool read_seconds(const char *value, uint32_t least_ms, uint32_t *ms)
{
    double seconds = 0;
    if (!read_decimal(value, MOST_SECONDS, &seconds))
        return false;
    *ms = (uint32_t)(seconds * MS_PER_SECOND);
    return *ms >= least_ms;
}

static bool read_character(const char *value, uint32_t *code)
{
    bool is_tab = strcmp(value, "tab") == 0 || strcmp(value, "\\t") == 0;
    *code = is_tab ? '\t' : (uint8_t)value[0];
    return is_tab || (strlen(value) == 1 && *code < 0x80 && !strchr("\"\r\n", value[0]));
}

bool option_read_checkpoint(const char *value, struct bytes *name, uint64_t *number)
{
    const char *sign = strrchr(value, '=');
    *name = bytes_at(value, sign ? (size_t)(sign - value) : 0);
    return sign && name->size > 0 && name->size <= MAX_CHECKPOINT_NAME_BYTES &&
           option_read_whole(sign + 1, number);
}

varve_status option_check_value(const struct option_spec *option, const char *value,
                                uint32_t *number, varve_error *err)
{
    if (option->kind == TAKES_CHOICE && !is_choice(option->placeholder, value))
        return fail(err, VARVE_INVALID, "--%s takes %s, not %s", option->name, option->placeholder,
                    QUOTED(bytes_of(value)));
    /* An empty shell variable turns `--where $WHAT --soft` into this. */
    if (option->kind == TAKES_FILTER && bytes_start_with(bytes_of(value), bytes_of("--")))
        return fail(err, VARVE_INVALID, "--%s takes a filter, not %s", option->name,
                    QUOTED(bytes_of(value)));
    uint32_t most = option->most > 0 ? option->most : UINT32_MAX;
    if (option->kind == TAKES_NUMBER && !read_number(value, option->least, most, number))
        return fail(err, VARVE_INVALID,
                    "--%s takes a whole number from %" PRIu32 " to %" PRIu32 ", not %s",
                    option->name, option->least, most, QUOTED(bytes_of(value)));
    if (option->kind == TAKES_SECONDS && !read_seconds(value, option->least, number))
        return fail(err, VARVE_INVALID, "--%s takes seconds, from %g to %d, not %s", option->name,
                    (double)option->least / MS_PER_SECOND, MOST_SECONDS, QUOTED(bytes_of(value)));
    if (option->kind == TAKES_WEIGHT && !option_read_weight(value, &(float){0}))
        return fail(err, VARVE_INVALID, "--%s takes a number from 0 to %.0f, not %s", option->name,
                    MAX_BOOST, QUOTED(bytes_of(value)));
    if (option->kind == TAKES_CHARACTER && !read_character(value, number))
        return fail(err, VARVE_INVALID, "--%s takes one ASCII character, or tab, not %s",
                    option->name, QUOTED(bytes_of(value)));
    if (option->kind == TAKES_CHECKPOINT &&
        !option_read_checkpoint(value, &(struct bytes){0}, &(uint64_t){0}))
        return fail(err, VARVE_INVALID,
                    "--%s takes NAME=N, a name of 1 to %d bytes and a whole number, not %s",
                    option->name, MAX_CHECKPOINT_NAME_BYTES, QUOTED(bytes_of(value)));
    return VARVE_OK;
}
