/* What the C test programs share: main, a seeded generator, and expectations that cost nothing
 * when they hold. VARVE_TEST_SEED chooses another seed. */
#pragma once

#include "io/json/tree.h"
#include "io/schema/schema.h"

/* Check has an old macro of this name too. */
#pragma push_macro("fail")
#undef fail
#include <check.h>
#pragma pop_macro("fail")

/* Each program defines this. */
void add_tests(TCase *tests);

/* Check's own assertions make a system call even when they hold, which is too slow for loops. */
#define EXPECT(condition, ...)         \
    do {                               \
        if (!(condition))              \
            ck_abort_msg(__VA_ARGS__); \
    } while (0)

/* For a call that is given `&error`. */
#define EXPECT_OK(call) EXPECT((call) == VARVE_OK, "%s: %s", #call, error.message)

#define EXPECT_TEXT(found, expected) \
    EXPECT(bytes_are(found, expected), "found %s, expected %s", QUOTED(found), expected)

/* `call` fails with `expected`, and its message holds `words`. */
#define EXPECT_FAILURE(call, expected, words)                                                    \
    do {                                                                                         \
        error = (varve_error){0};                                                                \
        varve_status found_status = (call);                                                      \
        EXPECT(found_status == (expected) && strstr(error.message, words),                       \
               "%s: status %d, \"%s\"; expected %d, \"%s\"", #call, found_status, error.message, \
               expected, words);                                                                 \
    } while (0)

extern varve_error error;

/* Every test starts from the seed, so one that fails can be run alone. */
uint64_t random_u64(void);
uint32_t random_below(uint32_t limit);
/* A number of at most `width` bits, 0 to 64. */
uint64_t random_bits(unsigned width);

static inline bool one_in(uint32_t chances)
{
    return random_below(chances) == 0;
}

#define ANY_OF(array) ((array)[random_below(COUNT_OF(array))])

/* A directory that is removed, with all it holds, when the program ends. */
const char *scratch_path(void);

/* A copy with no room to spare, so that a sanitizer sees any read past it. Release it with free. */
uint8_t *exact_copy(struct bytes bytes);

/* The tree lasts until the next call, or the end of the test. */
const struct json *parsed(struct bytes text);
struct schema *schema_from(const char *text);
