/* Every option of every verb. A name means the same thing wherever it is accepted, so a line can
 * be split into options and operands before its verb is known. */
#pragma once

#include "io/base/error.h"

/* In the order that help lists them. */
enum option_id {
    OPTION_SCHEMA,
    OPTION_ADD,
    OPTION_KEYS,
    OPTION_WHERE,
    OPTION_SOFT,
    OPTION_KEY,
    OPTION_PRUNE,
    OPTION_KEEP,
    OPTION_SKIP_BAD,
    OPTION_CHECKPOINT,
    OPTION_COMMIT_EVERY,
    OPTION_COMMIT_INTERVAL,
    OPTION_FORMAT,
    OPTION_ENCODING,
    OPTION_DELIMITER,
    OPTION_HEADER_LINE,
    OPTION_DATE_ORDER,
    OPTION_DECIMAL,
    OPTION_LOSSY,
    OPTION_QUERY,
    OPTION_PLAIN,
    OPTION_MATCH,
    OPTION_PREFIX,
    OPTION_TYPOS,
    OPTION_HIGHLIGHT,
    OPTION_NEAR,
    OPTION_PROBES,
    OPTION_RERANK,
    OPTION_EXACT,
    OPTION_COMBINE,
    OPTION_WEIGHT,
    OPTION_TEXT_WEIGHT,
    OPTION_FUSION,
    OPTION_CANDIDATES,
    OPTION_FILTER,
    OPTION_SOFT_DELETED,
    OPTION_SORT,
    OPTION_LIMIT,
    OPTION_OFFSET,
    OPTION_COUNT,
    OPTION_FACET,
    OPTION_FACET_LIMIT,
    OPTION_STATS,
    OPTION_FIELDS,
    OPTION_SEARCH_FIELDS,
    OPTION_EXHAUSTIVE,
    OPTION_TIMEOUT_MS,
    OPTION_REQUESTS,
    OPTION_SAME_SNAPSHOT,
    OPTION_REPAIR,
    OPTION_INTERVAL,
    OPTION_FRAMES,
    OPTION_COMPACT,
    OPTION_SEGMENT,
    OPTION_MEMORY_BUDGET_MB,
    OPTION_TIMEOUT,
    OPTION_BUDGET,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_IDS,
};

/* A set of options is the union of these bits. */
#define WITH(name) OPTION_BIT(OPTION_##name)
#define OPTION_BIT(id) (UINT64_C(1) << (id))
#define WITH_BATCHING (WITH(COMMIT_EVERY) | WITH(COMMIT_INTERVAL))
#define WITH_NEARNESS (WITH(PROBES) | WITH(RERANK) | WITH(EXACT) | WITH(COMBINE) | WITH(WEIGHT))
#define WITH_FUSING (WITH(TEXT_WEIGHT) | WITH(FUSION) | WITH(CANDIDATES))
_Static_assert(OPTION_IDS <= 64, "a set of options is one word");

enum option_kind {
    TAKES_NOTHING,
    TAKES_TEXT,
    /* Names with commas between them. Given again, it adds to them. */
    TAKES_LIST,
    /* The query language, or a JSON tree. */
    TAKES_FILTER,
    /* A whole number from `least` to UINT32_MAX. */
    TAKES_NUMBER,
    /* Seconds, with any fraction. The number, and `least`, are milliseconds. */
    TAKES_SECONDS,
    /* A number from 0 to MAX_BOOST, with any fraction. */
    TAKES_WEIGHT,
    /* One ASCII character, or a name for a tab. The number is its code. */
    TAKES_CHARACTER,
    /* NAME=N */
    TAKES_CHECKPOINT,
    /* One of the words that `placeholder` separates with bars. */
    TAKES_CHOICE,
};

struct option_spec {
    const char *name;
    const char *help;
    const char *placeholder;
    enum option_kind kind;
    uint32_t least;
    /* For a number; 0 if any u32 will do. */
    uint32_t most;
    /* Options that must, and must not, be given with it. */
    uint64_t needs;
    uint64_t excludes;
};

extern const struct option_spec option_specs[OPTION_IDS];

/* `name` has no dashes before it. Returns OPTION_IDS if there is no such option. */
enum option_id option_find(struct bytes name);

/* False unless it is digits alone, and fits. */
bool option_read_whole(const char *value, uint64_t *number);

/* False unless it is a value of the kind TAKES_WEIGHT. */
bool option_read_weight(const char *value, float *weight);

/* Splits NAME=N at its last equals sign. False if `value` is not of that form. */
bool option_read_checkpoint(const char *value, struct bytes *name, uint64_t *number);

/* Refuses a value of the wrong kind. `*number` is set if the option takes one. */
varve_status option_check_value(const struct option_spec *option, const char *value,
                                uint32_t *number, varve_error *err);
