#include "tools/convert/scalars.h"

#include <inttypes.h>

#include "io/base/hash.h"
#include "io/json/write.h"
#include "tools/cli/print.h"
#include "tools/infer/census.h"
#include "tools/input/dates.h"
#include "tools/input/numbers.h"
#include "tools/input/words.h"

#define KEY_HASH_BITS 48

void remark_on(struct converter *converter, enum remark remark, const struct binding *binding,
               struct bytes text)
{
    static const char *const remarks[] = {
        [REMARK_MISSING] = "is taken as no value, as is its like among numbers, dates and booleans",
        [REMARK_NO_VECTOR] = "is taken as no vector, as is its like",
        [REMARK_NO_ZONE] = "names no time zone, so such times are taken as UTC",
        [REMARK_DECIMAL_POINT] = "is taken to have decimals; for thousands, give --decimal comma",
        [REMARK_CURRENCY] = "is stored as a number, as are its like, without the currency sign",
        [REMARK_KEY_FRACTION] = "is a key as it is spelt, and so differs from the one without .0",
    };
    if (converter->remarks & 1U << remark)
        return;
    converter->remarks |= 1U << remark;
    print_message("varve: %s:%" PRIu64 ": column %s: %s %s", converter->records->input->name,
                  converter->line, QUOTED(binding->name), QUOTED(text), remarks[remark]);
}

/* Most inputs have no ambiguous value, and are read only once. */
static varve_status look_ahead(const struct converter *converter, varve_error *err)
{
    struct input *input = converter->records->input;
    if (!input->can_reread || input->notations.is_complete)
        return VARVE_OK;
    SCOPED(census) census = {.key = "", .has_operations = converter->intent == INTENT_OPERATION};
    return census_input(&census, input, err);
}

static varve_status decide(struct converter *converter, const struct binding *binding,
                           enum subject subject, struct bytes text, enum fit *fit, varve_error *err)
{
    struct input *input = converter->records->input;
    if (input->notations.stated[subject] == FITS_NEITHER)
        TRY(look_ahead(converter, err));
    struct verdict verdict;
    varve_error cause;
    if (notations_decide(&input->notations, binding->id, subject, text, &verdict, &cause))
        return fail(err, VARVE_INVALID, "%s:%" PRIu64 ": column %s: %s", input->name,
                    converter->line, QUOTED(binding->name), cause.message);
    if (verdict.is_assumed)
        remark_on(converter, REMARK_DECIMAL_POINT, binding, text);
    *fit = verdict.fit;
    return VARVE_OK;
}

/* Leaves `*fit` with one meaning. */
static varve_status settle(struct converter *converter, const struct binding *binding,
                           enum subject subject, struct bytes text, enum fit *fit, varve_error *err)
{
    struct input *input = converter->records->input;
    enum fit stated = input->notations.stated[subject];
    if (*fit == FITS_BOTH)
        return decide(converter, binding, subject, text, fit, err);
    if (!is_evidence(*fit))
        return VARVE_OK;
    if (stated != FITS_NEITHER && stated != *fit)
        return fail(err, VARVE_REJECTED, "column %s: %s is not written as %s says",
                    QUOTED(binding->name), QUOTED(text),
                    subject == DATES ? "--date-order" : "--decimal");
    return input->can_reread ? VARVE_OK
                             : notations_add(&input->notations, binding->id, subject, *fit, err);
}

static varve_status write_missing(struct converter *converter, const struct binding *binding,
                                  struct bytes text, const char *expected, varve_error *err)
{
    if (!means_missing(trim(text)))
        return fail(err, VARVE_REJECTED, "column %s: %s is not %s", QUOTED(binding->name),
                    QUOTED(text), expected);
    remark_on(converter, REMARK_MISSING, binding, text);
    buffer_text(&converter->out, "null");
    return VARVE_OK;
}

varve_status write_number(struct converter *converter, struct binding *binding, struct bytes text,
                          varve_error *err)
{
    struct number numbers[READINGS];
    enum fit fit = number_read(text, numbers);
    if (fit == FITS_NEITHER)
        return write_missing(converter, binding, text, "a number; mend it, or leave it empty", err);
    TRY(settle(converter, binding, NUMBERS, text, &fit, err));
    const struct number *number = &numbers[reading_of(fit)];
    if (number->has_leading_zero)
        return fail(err, VARVE_REJECTED,
                    "column %s: %s has a leading zero, which its field of numbers would lose; "
                    "remove the zero, or load codes into a keyword field",
                    QUOTED(binding->name), QUOTED(text));
    if (number->currency && binding->currencies && number->currency != binding->currencies)
        return fail(err, VARVE_REJECTED,
                    "column %s: %s is in another currency than the rows before it; give the "
                    "currency a column of its own",
                    QUOTED(binding->name), QUOTED(text));
    binding->currencies |= number->currency;
    if (number->currency)
        remark_on(converter, REMARK_CURRENCY, binding, text);
    buffer_append(&converter->out, number->spelling, number->size);
    return VARVE_OK;
}

varve_status write_date(struct converter *converter, const struct binding *binding,
                        struct bytes text, varve_error *err)
{
    struct date dates[READINGS];
    enum fit fit = date_read(text, dates);
    if (fit == FITS_NEITHER)
        return write_missing(converter, binding, text,
                             "a real date with a four-digit year; write it as 2024-02-29", err);
    TRY(settle(converter, binding, DATES, text, &fit, err));
    const struct date *date = &dates[reading_of(fit)];
    if (date->lacks_zone)
        remark_on(converter, REMARK_NO_ZONE, binding, text);
    date_write_json(&converter->out, date);
    return VARVE_OK;
}

varve_status write_bool(struct converter *converter, const struct binding *binding,
                        struct bytes text, varve_error *err)
{
    struct bytes word = trim(text);
    bool is_true = means_true(word) || is_among(word, "1 1.0 on");
    if (!is_true && !means_false(word) && !is_among(word, "0 0.0 off"))
        return write_missing(converter, binding, text, "a boolean; write true or false", err);
    buffer_text(&converter->out, is_true ? "true" : "false");
    return VARVE_OK;
}

/* The position keeps equal records apart, and the hash those of different inputs. */
void write_generated_key(struct buffer *out, uint64_t position, struct bytes content)
{
    uint64_t hash = hash_bytes(content, 0) >> (64 - KEY_HASH_BITS);
    json_write_name(out, bytes_of(GENERATED_KEY));
    buffer_printf(out, "\"%" PRIu64 "-%012" PRIx64 "\"", position, hash);
}

varve_status converter_parse(struct converter *converter, struct bytes text,
                             const struct json **root, varve_error *err)
{
    if (!converter->parser)
        converter->parser = json_parser_new(1);
    return converter->parser ? json_parse(converter->parser, text, root, err) : fail_memory(err);
}
