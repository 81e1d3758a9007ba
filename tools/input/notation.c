#include "tools/input/notation.h"

#include "tools/input/text.h"

struct shown {
    uint64_t column;
    /* The union of the evidence. */
    unsigned fits[SUBJECTS];
};

#define SHOWN(notations) BUFFER_ITEMS(&(notations)->columns, struct shown)
#define SHOWN_COUNT(notations) BUFFER_COUNT(&(notations)->columns, struct shown)

static struct shown *find(const struct notations *notations, uint64_t column)
{
    for (size_t i = 0; i < SHOWN_COUNT(notations); i++)
        if (SHOWN(notations)[i].column == column)
            return &SHOWN(notations)[i];
    return NULL;
}

varve_status notations_add(struct notations *notations, uint64_t column, enum subject subject,
                           enum fit evidence, varve_error *err)
{
    struct shown *known = find(notations, column);
    struct shown first = {.column = column};
    (known ? known : &first)->fits[subject] |= evidence;
    if (!known)
        BUFFER_PUSH(&notations->columns, first);
    return buffer_check(&notations->columns, err);
}

static bool suggests_decimal_commas(const struct notations *notations)
{
    for (size_t i = 0; i < SHOWN_COUNT(notations); i++)
        if (SHOWN(notations)[i].fits[NUMBERS] & FITS_SECOND)
            return true;
    return notations->has_semicolons;
}

varve_status notations_decide(const struct notations *notations, uint64_t column,
                              enum subject subject, struct bytes value, struct verdict *verdict,
                              varve_error *err)
{
    const struct shown *shown = find(notations, column);
    enum fit evidence = shown ? shown->fits[subject] : FITS_NEITHER;
    enum fit stated = notations->stated[subject];
    *verdict = (struct verdict){.fit = stated != FITS_NEITHER ? stated : evidence};
    if (is_evidence(verdict->fit))
        return VARVE_OK;
    if (subject == NUMBERS && holds(value, '.') && !suggests_decimal_commas(notations)) {
        *verdict = (struct verdict){FITS_FIRST, true};
        return VARVE_OK;
    }
    const char *why = evidence == FITS_BOTH    ? "the column has both kinds"
                      : notations->is_complete ? "no other value in the column settles it"
                                               : "no earlier value in the column settles it";
    if (subject == DATES)
        return fail(err, VARVE_INVALID,
                    "%s is ambiguous: the day or the month could come first, and %s; give "
                    "--date-order dmy or --date-order mdy",
                    QUOTED(value), why);
    return fail(err, VARVE_INVALID,
                "%s is ambiguous: it could have decimals or thousands, and %s; name the decimal "
                "mark with --decimal point or --decimal comma",
                QUOTED(value), why);
}

void notations_clear(struct notations *notations)
{
    buffer_clear(&notations->columns);
}
