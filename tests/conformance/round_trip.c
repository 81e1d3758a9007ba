/* Every representation is in the suite, and gives back what went in. */
#include "tests/conformance/fixture.h"

START_TEST(every_representation_has_a_subject)
{
    for (enum representation kind = 0; kind < REPRESENTATION_COUNT; kind++)
        EXPECT(subjects[kind], "the %s representation has no row in `subjects`",
               representations[kind]->name);
}
END_TEST

START_TEST(every_column_type_is_a_variant)
{
    bool covered[FIELD_TYPE_COUNT][2] = {0};
    for (int number = 0; number < case_count(); number++) {
        SCOPED(fixture) fixture = {0};
        fixture_open(&fixture, number);
        const struct field *field = value_field(fixture.schema);
        covered[field->type][field->multi] |= fixture.representation == REPRESENTATION_COLUMN;
    }
    for (enum field_type type = 0; type < FIELD_TYPE_COUNT; type++)
        EXPECT(field_types[type].column == COLUMN_NONE || (covered[type][0] && covered[type][1]),
               "no variant has a single and a multi column of %s", field_types[type].name);
}
END_TEST

START_TEST(values_come_back)
{
    static const uint32_t sizes[] = {1, 2, 15, 16, 17, 127, 128, 129, 257};
    SCOPED(fixture) fixture = {0};
    fixture_open(&fixture, _i);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (enum presence presence = 0; presence < PRESENCE_COUNT; presence++) {
            SCOPED(specimen) specimen = {0};
            specimen_generate(&specimen, &fixture, sizes[i], presence);
            specimen_check(&specimen, &fixture, NULL);
            if (presence == IN_EVERY_ROW)
                ck_assert_ptr_nonnull(subject_section(&fixture, specimen.segment));
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_representation_has_a_subject);
    tcase_add_test(tests, every_column_type_is_a_variant);
    tcase_add_loop_test(tests, values_come_back, 0, case_count());
}
