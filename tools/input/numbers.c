#include "tools/input/numbers.h"

#include <math.h>

#include "io/json/write.h"
#include "tools/input/text.h"

#define GROUP_DIGITS 3
#define LEAST_PHONE_DIGITS 7
#define ADDRESS_GROUPS 4
#define MOST_SAFE_DIGITS 18

static const char *const currencies[] = {"$", "€", "£", "¥", "₹"};
/* Space, no-break space, narrow no-break space, thin space, and the Swiss apostrophes. */
static const char *const separators[] = {" ", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "'", "’"};

static void put(struct number *number, uint8_t character)
{
    number->spelling[number->size++] = (char)character;
}

static size_t count_digits(struct bytes text)
{
    size_t count = 0;
    while (count < text.size && is_digit(text.data[count]))
        count++;
    return count;
}

static size_t copy_digits(struct bytes *text, struct number *number)
{
    size_t count = count_digits(*text);
    memcpy(number->spelling + number->size, text->data, count);
    number->size += count;
    *text = bytes_from(*text, count);
    return count;
}

static void take_currency(struct bytes *text, struct number *number)
{
    for (size_t i = 0; i < COUNT_OF(currencies) && !number->currency; i++)
        if (take_prefix(text, currencies[i]) || take_suffix(text, currencies[i]))
            number->currency = (uint8_t)(1U << i);
    *text = trim(*text);
}

static bool take_minus(struct bytes *text)
{
    return take_prefix(text, "-") || take_prefix(text, "−");
}

/* Leaves the digits and their marks. */
static struct bytes take_signs(struct bytes text, struct number *number)
{
    if (is_digit(text.data[0]) && is_digit(text.data[text.size - 1]))
        return text;
    struct bytes inside = text;
    bool is_bookkeeping =
        take_prefix(&inside, "(") ? take_suffix(&inside, ")") : take_suffix(&inside, "-");
    text = is_bookkeeping ? inside : text;
    number->is_negative = is_bookkeeping || take_minus(&text);
    bool has_plus = !number->is_negative && take_prefix(&text, "+");
    take_currency(&text, number);
    if (!number->is_negative && !has_plus)
        number->is_negative = take_minus(&text);
    bool is_bare = !holds(text, '.') && !holds(text, ',') && !number->currency;
    number->may_be_code =
        is_bare && (is_bookkeeping || (has_plus && text.size >= LEAST_PHONE_DIGITS));
    return text;
}

static const char *find_separator(struct bytes text, const char *other_mark)
{
    if (take_prefix(&text, other_mark))
        return other_mark;
    for (size_t i = 0; i < COUNT_OF(separators); i++)
        if (take_prefix(&text, separators[i]))
            return separators[i];
    return NULL;
}

static bool read_whole_part(struct bytes *text, const char *other_mark, struct number *number)
{
    bool has_zero = text->size > 0 && text->data[0] == '0';
    while (text->size > 1 && text->data[0] == '0' && is_digit(text->data[1])) {
        number->may_be_code = true;
        number->has_leading_zero = true;
        *text = bytes_from(*text, 1);
    }
    size_t start = number->size;
    size_t first = copy_digits(text, number);
    const char *separator = text->size > 0 ? find_separator(*text, other_mark) : NULL;
    if (separator && (first == 0 || first > GROUP_DIGITS || has_zero))
        return false;
    while (separator && take_prefix(text, separator))
        if (copy_digits(text, number) != GROUP_DIGITS)
            return false;
    for (size_t i = start; i < number->size; i++)
        number->overflows |= __builtin_mul_overflow(number->magnitude, 10, &number->magnitude) ||
                             __builtin_add_overflow(number->magnitude, number->spelling[i] - '0',
                                                    &number->magnitude);
    return true;
}

/* Too large a number would be stored as infinity, and too small a one as 0. */
static bool fits_double(const char *spelling)
{
    double value = decimal_to_double(spelling, NULL);
    bool is_zero = spelling[strspn(spelling, "-0.")] == 'e';
    return isfinite(value) && (value != 0 || is_zero);
}

static bool read_exponent(struct bytes *text, bool has_fraction, struct number *number)
{
    number->has_exponent = take_prefix(text, "e") || take_prefix(text, "E");
    if (!number->has_exponent)
        return true;
    bool is_negative = take_prefix(text, "-");
    bool has_sign = is_negative || take_prefix(text, "+");
    number->may_be_code |= !has_sign && !has_fraction;
    number->is_whole = false;
    put(number, 'e');
    put(number, is_negative ? '-' : '+');
    size_t digits = copy_digits(text, number);
    number->spelling[number->size] = '\0';
    return digits > 0 && (digits <= 2 || fits_double(number->spelling));
}

static bool read_with_mark(struct bytes text, const char *mark, const char *other_mark,
                           struct number *number)
{
    memset(number, 0, offsetof(struct number, spelling));
    text = take_signs(text, number);
    if (number->is_negative)
        put(number, '-');
    size_t start = number->size;
    if (!read_whole_part(&text, other_mark, number))
        return false;
    bool has_fraction = take_prefix(&text, mark);
    if (number->size == start && (!has_fraction || *mark == ','))
        return false;
    if (number->size == start)
        put(number, '0');
    number->is_whole = !has_fraction || bytes_are(text, "0");
    if (has_fraction)
        put(number, '.');
    if (has_fraction && copy_digits(&text, number) == 0)
        return false;
    return read_exponent(&text, has_fraction, number) && text.size == 0;
}

/* 192.168.100.200 is no number with points between its thousands. */
static bool is_address(struct bytes text)
{
    size_t groups = 0;
    do {
        size_t digits = count_digits(text);
        if (digits == 0 || text.data[0] == '0' ||
            (digits == GROUP_DIGITS && memcmp(text.data, "255", digits) > 0))
            return false;
        text = bytes_from(text, digits);
        groups++;
    } while (take_prefix(&text, "."));
    return groups == ADDRESS_GROUPS && text.size == 0;
}

/* Most numbers are these, and they need none of the rest. */
static bool read_plain_integer(struct bytes text, struct number *number)
{
    if (text.size > MOST_SAFE_DIGITS || (text.data[0] == '0' && text.size > 1))
        return false;
    uint64_t magnitude = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]))
            return false;
        magnitude = magnitude * 10 + (text.data[i] - '0');
        number->spelling[i] = (char)text.data[i];
    }
    memset(number, 0, offsetof(struct number, spelling));
    number->is_whole = true;
    number->magnitude = magnitude;
    number->size = text.size;
    return true;
}

enum fit number_read(struct bytes text, struct number readings[READINGS])
{
    if (text.size > 0 && read_plain_integer(text, &readings[0]))
        return FITS_ALIKE;
    text = trim(text);
    if (text.size == 0 || text.size > MOST_NUMBER_BYTES || is_letter(text.data[0]))
        return FITS_NEITHER;
    bool has_point = read_with_mark(text, ".", ",", &readings[0]);
    if (!holds(text, '.') && !holds(text, ','))
        return has_point ? FITS_ALIKE : FITS_NEITHER;
    bool has_comma = read_with_mark(text, ",", ".", &readings[1]) && !is_address(text);
    /* Nobody writes an exponent after grouped thousands. */
    if (has_point && has_comma && readings[0].has_exponent)
        return holds(text, '.') ? FITS_FIRST : FITS_SECOND;
    return (has_point ? FITS_FIRST : 0) | (has_comma ? FITS_SECOND : 0);
}
