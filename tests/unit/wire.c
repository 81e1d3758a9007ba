/* Varlink's error names map to statuses, those of a later daemon too. */
#include "ipc/varlink/wire.h"
#include "tests/unit/support.h"

START_TEST(an_unknown_error_is_not_blamed_on_the_caller)
{
    ck_assert(error_status_of(bytes_of(error_name_of(VARVE_BUSY))) == VARVE_BUSY);
    ck_assert(error_status_of(bytes_of("org.varlink.service.MethodNotFound")) == VARVE_INVALID);
    ck_assert(error_status_of(bytes_of("io.varve.SomethingNew")) == VARVE_IO);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_unknown_error_is_not_blamed_on_the_caller);
}
