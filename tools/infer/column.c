#include "tools/infer/column.h"

#include "io/base/limits.h"
#include "tools/input/dates.h"
#include "tools/input/numbers.h"
#include "tools/input/words.h"

/* Enough to tell a category from a name. */
#define MOST_DISTINCT_VALUES 1024
#define MOST_DISTINCT_KEYS ((size_t)1 << 20)
#define LARGEST_EXACT_DOUBLE (UINT64_C(1) << 53)

static void keep_first(struct example *example, struct bytes text, struct spot spot)
{
    if (example->spot.file)
        return;
    example->spot = spot;
    example->size = LESSER(text.size, sizeof example->start);
    memcpy(example->start, text.data, example->size);
}

static varve_status add_value(struct column *column, struct bytes text, struct spot spot,
                              varve_error *err)
{
    column->values++;
    if (text.size == 0)
        return VARVE_OK;
    column->is_multi |= column->last_record == spot.record;
    column->records += column->last_record != spot.record;
    column->last_record = spot.record;
    column->has_unfit_key |= text.size > MAX_KEY_BYTES;
    wording_add(&column->wording, text);
    bool is_unique_so_far = column->may_be_key && !column->repeat.spot.file;
    if (column->distinct.has_overflowed && !is_unique_so_far)
        return VARVE_OK;
    bool is_repeat = false;
    size_t most = is_unique_so_far ? MOST_DISTINCT_KEYS : MOST_DISTINCT_VALUES;
    TRY(distinct_add(&column->distinct, text, most, &is_repeat, err));
    if (is_repeat)
        keep_first(&column->repeat, text, spot);
    return VARVE_OK;
}

static void add_number(struct column *column, const struct number *number, struct bytes text,
                       struct spot spot)
{
    struct number_traits *traits = &column->traits;
    uint64_t magnitude = number->overflows ? UINT64_MAX : number->magnitude;
    bool is_large = number->is_whole && magnitude > LARGEST_EXACT_DOUBLE;
    column->numbers++;
    traits->has_fraction |= !number->is_whole;
    traits->has_negative |= number->is_negative;
    column->exponents += number->has_exponent;
    traits->passes_f64 |= is_large;
    traits->passes_i64 |= is_large && magnitude > (uint64_t)INT64_MAX + number->is_negative;
    traits->passes_u64 |= is_large && number->overflows;
    traits->may_be_code |= number->may_be_code;
    traits->currencies |= number->currency;
    if (is_large || (traits->currencies & (traits->currencies - 1)) != 0)
        keep_first(&column->odd_number, text, spot);
    keep_first(&column->not_date, text, spot);
}

static void note_fit(struct column *column, enum subject subject, enum fit fit, struct bytes text,
                     struct spot spot)
{
    if (is_evidence(fit))
        column->tally.evidence[subject] |= fit;
    if (fit == FITS_BOTH)
        keep_first(&column->tally.ambiguous[subject], text, spot);
}

static void add_boolean(struct column *column, struct bytes word)
{
    column->booleans++;
    column->has_true |= means_true(word);
    column->has_false |= means_false(word);
    column->has_plain_boolean |= is_among(word, "true false yes");
}

static void add_string(struct column *column, struct bytes text, struct spot spot)
{
    struct date dates[READINGS];
    enum fit fit = date_read(text, dates);
    keep_first(&column->not_number, text, spot);
    if (fit == FITS_NEITHER) {
        keep_first(&column->not_date, text, spot);
        return;
    }
    column->dates++;
    note_fit(column, DATES, fit, text, spot);
}

varve_status column_add_cell(struct column *column, struct bytes cell, struct spot spot,
                             varve_error *err)
{
    TRY(add_value(column, cell, spot, err));
    struct number numbers[READINGS];
    enum fit fit = number_read(cell, numbers);
    if (fit != FITS_NEITHER) {
        /* An ambiguous one is counted as whole; the census mends that once it is decided. */
        bool is_second = fit == FITS_BOTH ? !numbers[0].is_whole : fit == FITS_SECOND;
        add_number(column, &numbers[is_second], cell, spot);
        for (size_t i = 0; fit == FITS_BOTH && i < READINGS; i++)
            column->tally.has_fraction[i] |= !numbers[i].is_whole;
        note_fit(column, NUMBERS, fit, cell, spot);
        return VARVE_OK;
    }
    struct bytes word = trim(cell);
    if (means_missing(word)) {
        column->markers++;
        return VARVE_OK;
    }
    if (means_true(word) || means_false(word))
        add_boolean(column, word);
    add_string(column, cell, spot);
    return VARVE_OK;
}

static void add_json_number(struct column *column, struct bytes text, struct spot spot)
{
    struct number numbers[READINGS];
    column->has_json_numbers = true;
    column->has_unfit_key |= holds(text, '.') || holds(text, 'e') || holds(text, 'E');
    if (!(number_read(text, numbers) & (FITS_FIRST | FITS_ALIKE))) {
        keep_first(&column->not_number, text, spot);
        return;
    }
    numbers[0].may_be_code = false;
    add_number(column, &numbers[0], text, spot);
}

/* JSON says which values are numbers and booleans, so a string is never taken for either. */
varve_status column_add_scalar(struct column *column, const struct json *value, struct spot spot,
                               varve_error *err)
{
    TRY(add_value(column, value->text, spot, err));
    if (value->type == JSON_NUMBER) {
        add_json_number(column, value->text, spot);
    } else if (value->type == JSON_BOOL) {
        column->has_unfit_key = true;
        add_boolean(column, value->text);
        add_string(column, value->text, spot);
    } else if (means_missing(value->text)) {
        column->markers++;
        column->has_json_markers = true;
        keep_first(&column->not_number, value->text, spot);
    } else {
        add_string(column, value->text, spot);
    }
    return VARVE_OK;
}
