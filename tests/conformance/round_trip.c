/* Every representation is in the suite, and gives back what went in. */
#include "io/schema/sparse.h"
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

START_TEST(every_vector_encoding_and_method_is_a_variant)
{
    bool encodings[ENCODING_BITS + 1] = {0};
    bool methods[2][METHOD_TQ + 1] = {0};
    for (int number = 0; number < case_count(); number++) {
        SCOPED(fixture) fixture = {0};
        fixture_open(&fixture, number);
        const struct vector_type *type = &fixture.field->vector;
        if (fixture.field->type == FIELD_SPARSE)
            continue;
        encodings[type->encoding] |= fixture.representation == REPRESENTATION_VECTORS;
        methods[vector_is_binary(type)][type->method] |= field_is_vector(fixture.field);
    }
    for (enum vector_encoding encoding = 0; encoding <= ENCODING_BITS; encoding++)
        EXPECT(encodings[encoding], "no variant has the encoding %d", encoding);
    for (size_t i = 0; dense_method_names[i]; i++)
        EXPECT(methods[0][i], "no dense variant has the method %s", dense_method_names[i]);
    for (size_t i = 0; binary_method_names[i]; i++)
        EXPECT(methods[1][i], "no binary variant has the method %s", binary_method_names[i]);
}
END_TEST

START_TEST(every_sparse_weight_is_a_variant)
{
    bool covered[ENCODING_U4 + 1] = {0};
    for (int number = 0; number < case_count(); number++) {
        SCOPED(fixture) fixture = {0};
        fixture_open(&fixture, number);
        covered[fixture.field->vector.encoding] |=
            fixture.representation == REPRESENTATION_MAXSCORE;
    }
    for (size_t i = 0; weight_names[i]; i++)
        EXPECT(covered[weight_encodings[i]], "no variant has %s weights", weight_names[i]);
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
    tcase_add_test(tests, every_vector_encoding_and_method_is_a_variant);
    tcase_add_test(tests, every_sparse_weight_is_a_variant);
    tcase_add_loop_test(tests, values_come_back, 0, case_count());
}
