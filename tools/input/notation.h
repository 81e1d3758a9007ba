/* Numbers and dates each have two notations, and some values fit both: 1,234 and 01/02/2024. The
 * other values of the same column, in the same input, decide between them, or else a flag does. */
#pragma once

#include "io/base/buffer.h"

enum subject {
    NUMBERS,
    DATES,
    SUBJECTS,
};

/* The first reading has a decimal point, or the day first. The second has a decimal comma, or the
 * month first. */
#define READINGS 2

enum fit {
    FITS_NEITHER = 0,
    FITS_FIRST = 1,
    FITS_SECOND = 2,
    /* With two meanings. */
    FITS_BOTH = FITS_FIRST | FITS_SECOND,
    /* With one meaning, which is given as the first reading. */
    FITS_ALIKE = 4,
};

/* Which reading to use, for a value that has one meaning. */
static inline size_t reading_of(enum fit fit)
{
    return fit == FITS_SECOND;
}

static inline bool is_evidence(enum fit fit)
{
    return fit == FITS_FIRST || fit == FITS_SECOND;
}

/* What the columns of one input have shown. A column is named by its place in a table, or by the
 * hash of a member's path. */
struct notations {
    /* What the flags say; FITS_NEITHER where they say nothing. */
    enum fit stated[SUBJECTS];
    /* Semicolons come from spreadsheets that write a decimal comma. */
    bool has_semicolons;
    /* The whole input has been looked at. */
    bool is_complete;
    struct buffer columns;
};

varve_status notations_add(struct notations *notations, uint64_t column, enum subject subject,
                           enum fit evidence, varve_error *err);

struct verdict {
    /* FITS_FIRST or FITS_SECOND. */
    enum fit fit;
    /* Nothing in the column shows that 1.234 has a decimal point, but nothing suggests otherwise.
     */
    bool is_assumed;
};

/* For a `value` that fits both. If nothing decides, the message names the flag, but no place. */
varve_status notations_decide(const struct notations *notations, uint64_t column,
                              enum subject subject, struct bytes value, struct verdict *verdict,
                              varve_error *err);

void notations_clear(struct notations *notations);
