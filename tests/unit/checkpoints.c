/* A list of checkpoints has one value for each name, and a limit on its names. */
#include <stdio.h>

#include "io/base/limits.h"
#include "io/format/manifest/checkpoints.h"
#include "tests/unit/support.h"

static varve_status set(struct buffer *list, const char *name, uint64_t value)
{
    return checkpoints_set(list, (struct checkpoint){bytes_of(name), value}, &error);
}

static bool reaches(const struct buffer *list, const char *name, uint64_t value)
{
    return checkpoints_reach(buffer_contents(list), (struct checkpoint){bytes_of(name), value});
}

START_TEST(a_name_keeps_its_place)
{
    SCOPED(buffer) list = {0};
    ck_assert(!reaches(&list, "x", 0));
    EXPECT_OK(set(&list, "x", 1));
    EXPECT_OK(set(&list, "xy", 2));
    EXPECT_OK(set(&list, "x", 129));
    EXPECT_TEXT(buffer_contents(&list), "\1x\201\1\2xy\2");
    ck_assert(reaches(&list, "x", 0) && reaches(&list, "x", 129) && !reaches(&list, "x", 130));
    ck_assert(reaches(&list, "xy", 2) && !reaches(&list, "xy", 3) && !reaches(&list, "y", 0));
}
END_TEST

START_TEST(a_full_list_takes_only_known_names)
{
    SCOPED(buffer) list = {0};
    for (int i = 0; i < MAX_CHECKPOINTS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        EXPECT_OK(set(&list, name, 1));
    }
    EXPECT_FAILURE(set(&list, "new", 1), VARVE_LIMIT, "256 names");
    EXPECT_OK(set(&list, "255", UINT64_MAX));
    ck_assert(reaches(&list, "255", UINT64_MAX) && reaches(&list, "0", 1));
    ck_assert(!reaches(&list, "new", 0));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_name_keeps_its_place);
    tcase_add_test(tests, a_full_list_takes_only_known_names);
}
