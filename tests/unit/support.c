#include "tests/unit/support.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "io/schema/parse.h"

#define DEFAULT_SEED 1
/* It only ends a test that hangs. */
#define TIMEOUT_SECONDS 120

varve_error error;

static uint64_t seed = DEFAULT_SEED;
static uint64_t state;
static struct json_parser *parser;
static char scratch[PATH_MAX];

/* SplitMix64. */
uint64_t random_u64(void)
{
    uint64_t mixed = state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

uint32_t random_below(uint32_t limit)
{
    return (uint32_t)((random_u64() >> 32) * limit >> 32);
}

uint64_t random_bits(unsigned width)
{
    return width > 0 ? random_u64() >> (64 - width) : 0;
}

const char *scratch_path(void)
{
    return scratch;
}

uint8_t *exact_copy(struct bytes bytes)
{
    uint8_t *copy = malloc(GREATER(bytes.size, 1));
    EXPECT(copy, "out of memory");
    return memcpy(copy, bytes.data, bytes.size);
}

const struct json *parsed(struct bytes text)
{
    if (!parser)
        parser = json_parser_new(1);
    const struct json *root = NULL;
    EXPECT(json_parse(parser, text, &root, &error) == VARVE_OK, "%s: %s", QUOTED(text),
           error.message);
    return root;
}

struct schema *schema_from(const char *text)
{
    struct schema *schema = NULL;
    EXPECT_OK(schema_parse(parsed(bytes_of(text)), &schema, &error));
    return schema;
}

static void start_test(void)
{
    state = seed;
}

static void end_test(void)
{
    json_parser_free(TAKE(parser));
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info;
    (void)type;
    (void)place;
    return remove(path);
}

static int run_tests(void)
{
    TCase *tests = tcase_create(program_invocation_short_name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, start_test, end_test);
    add_tests(tests);
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(void)
{
    const char *chosen = getenv("VARVE_TEST_SEED");
    if (chosen)
        seed = strtoull(chosen, NULL, 0);
    printf("VARVE_TEST_SEED=%" PRIu64 "\n", seed);
    fflush(stdout);

    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/varve-test-XXXXXX", parent ? parent : P_tmpdir);
    if (!mkdtemp(scratch)) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    int result = run_tests();
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return result;
}
