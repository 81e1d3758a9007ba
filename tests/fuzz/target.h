/* What a fuzz target is, and what all of them share. A target aborts on any finding. */
#pragma once

#include "io/json/tree.h"
#include "tests/support/fixture.h"

typedef void seed_taker(struct bytes seed);

struct target {
    const char *name;
    /* Gives inputs that are sound, as the product's own builders make them. */
    void (*give_seeds)(seed_taker *take);
    /* True if the product accepted the input, as it must every seed. */
    bool (*run)(struct bytes input);
};

extern const struct target segment_target;
extern const struct target layers_target;
extern const struct target journal_target;
extern const struct target query_target;
extern const struct target request_target;
extern const struct target documents_target;
extern const struct target varlink_target;

/* It ends with NULL. */
extern const struct target *const targets[];
const struct target *target_named(const char *name);

_Noreturn void report_finding(const char *file, int line, const char *format, ...)
    PRINTF_LIKE(3, 4);

#define INSIST(condition, ...)                               \
    do {                                                     \
        if (!(condition))                                    \
            report_finding(__FILE__, __LINE__, __VA_ARGS__); \
    } while (0)
/* The call puts its error in `last_error`. */
#define SUCCEED(call) INSIST((call) == VARVE_OK, "%s: %s", #call, last_error.message)

void insist_on_json(struct bytes text);

/* Appends JSON that is written with single quotes. */
void write_json(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* Takes what comes before the next separator off `rest`, and the separator too. */
struct bytes take_until(struct bytes *rest, uint8_t separator);

void read_file(int directory, const char *name, struct buffer *out);
/* Zeros follow the contents, up to `size`. */
void write_file(int directory, const char *name, struct bytes contents, size_t size);

/* Indexes are made with the same identities and times on every run, so that a saved input keeps its
 * meaning. libFuzzer reads the same clock, so it must not stay stopped. */
void restart_identities(void);
void stop_wall_clock(bool is_stopped);
