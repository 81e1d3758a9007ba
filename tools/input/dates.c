#include "tools/input/dates.h"

#include "tools/input/text.h"

#define LEAST_DATE_BYTES (sizeof "1/1/2000" - 1)
#define MOST_DATE_BYTES 64
#define YEAR_DIGITS 4
#define MONTHS 12

static const char *const month_names[MONTHS] = {
    "jan january",  "feb february", "mar march",  "apr april",          "may",
    "jun june",     "jul july",     "aug august", "sep sept september", "oct october",
    "nov november", "dec december",
};

#define WEEKDAYS \
    "mon monday tue tuesday wed wednesday thu thursday fri friday sat saturday sun sunday"

static bool take_number(struct bytes *text, size_t least_digits, size_t most_digits, int *number)
{
    size_t digits = 0;
    int value = 0;
    for (; digits < text->size && digits <= most_digits && is_digit(text->data[digits]); digits++)
        value = value * 10 + (text->data[digits] - '0');
    if (digits < least_digits || digits > most_digits)
        return false;
    *number = value;
    *text = bytes_from(*text, digits);
    return true;
}

static bool take_word(struct bytes *text, const char *choices)
{
    size_t size = 0;
    while (size < text->size && is_letter(text->data[size]))
        size++;
    if (size == 0 || !is_among(bytes_at(text->data, size), choices))
        return false;
    *text = bytes_from(*text, size);
    return true;
}

/* Newer spreadsheets put a narrow no-break space before AM. */
static void skip_gap(struct bytes *text, const char *characters)
{
    do
        while (text->size > 0 && text->data[0] && strchr(characters, text->data[0]))
            *text = bytes_from(*text, 1);
    while (take_prefix(text, "\xE2\x80\xAF") || take_prefix(text, "\xC2\xA0"));
}

static bool take_month_name(struct bytes *text, struct date *date)
{
    skip_gap(text, " -./");
    for (date->month = 1; date->month <= MONTHS; date->month++)
        if (take_word(text, month_names[date->month - 1]))
            return true;
    return false;
}

static bool take_day(struct bytes *text, struct date *date)
{
    skip_gap(text, " -./");
    if (!take_number(text, 1, 2, &date->day))
        return false;
    take_word(text, "st nd rd th");
    return true;
}

static bool take_year(struct bytes *text, size_t digits, struct date *date)
{
    skip_gap(text, " -./,");
    return take_number(text, digits, digits, &date->year);
}

/* The same mark stands on both sides of it. */
static bool take_middle(struct bytes *text, int *number)
{
    if (text->size == 0 || !holds(bytes_of("-/."), (char)text->data[0]))
        return false;
    const char mark[] = {(char)text->data[0], '\0'};
    return take_prefix(text, mark) && take_number(text, 1, 2, number) && take_prefix(text, mark);
}

/* FITS_BOTH if day and month could be the other way round. Neither is checked yet. */
static enum fit take_calendar_day(struct bytes *text, size_t year_digits, struct date *date)
{
    if (take_word(text, WEEKDAYS))
        skip_gap(text, " ,");
    bool is_read = false;
    if (text->size > 0 && is_letter(text->data[0])) {
        is_read = take_month_name(text, date) && take_day(text, date) &&
                  take_year(text, year_digits, date);
    } else if (take_number(text, YEAR_DIGITS, YEAR_DIGITS, &date->year)) {
        is_read = take_middle(text, &date->month) && take_number(text, 1, 2, &date->day);
    } else if (text->size > 0 && is_digit(text->data[0]) && take_day(text, date)) {
        struct bytes rest = *text;
        if (take_middle(text, &date->month))
            return take_number(text, year_digits, year_digits, &date->year) ? FITS_BOTH
                                                                            : FITS_NEITHER;
        *text = rest;
        is_read = take_month_name(text, date) && take_year(text, year_digits, date);
    }
    return is_read ? FITS_ALIKE : FITS_NEITHER;
}

static bool take_fraction(struct bytes *text, struct date *date)
{
    size_t digits = 0;
    for (int unit = 100000; digits < text->size && is_digit(text->data[digits]); unit /= 10)
        date->microsecond += (text->data[digits++] - '0') * unit;
    *text = bytes_from(*text, digits);
    return digits > 0;
}

static bool take_time(struct bytes *text, struct date *date)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (!take_number(text, 1, 2, &hour) || !take_prefix(text, ":") ||
        !take_number(text, 2, 2, &minute))
        return false;
    if (take_prefix(text, ":") && (!take_number(text, 2, 2, &second) ||
                                   (take_prefix(text, ".") && !take_fraction(text, date))))
        return false;
    skip_gap(text, " ");
    bool is_afternoon = take_word(text, "pm");
    if (is_afternoon || take_word(text, "am")) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + (is_afternoon ? 12 : 0);
    }
    date->second_of_day = (hour * 60 + minute) * 60 + second;
    return hour < 24 && minute < 60 && second < 60;
}

/* Z, UTC, +01, +0100 or +01:00. Other names are left out, since they mean several zones. */
static bool take_zone(struct bytes *text, struct date *date)
{
    skip_gap(text, " ");
    date->lacks_zone = text->size == 0;
    take_word(text, "z utc gmt");
    bool is_behind = take_prefix(text, "-");
    if (!is_behind && !take_prefix(text, "+"))
        return true;
    int hours = 0;
    int minutes = 0;
    if (take_number(text, 4, 4, &hours)) {
        minutes = hours % 100;
        hours /= 100;
    } else if (!take_number(text, 1, 2, &hours) ||
               (take_prefix(text, ":") && !take_number(text, 2, 2, &minutes))) {
        return false;
    }
    date->offset = (hours * 60 + minutes) * (is_behind ? -1 : 1);
    return hours < 24 && minutes < 60;
}

static bool read_rest(struct bytes text, struct date *date)
{
    if (text.size == 0)
        return true;
    if (!take_word(&text, "t"))
        skip_gap(&text, " ,");
    return take_time(&text, date) && take_zone(&text, date) && text.size == 0;
}

static bool is_real(const struct date *date)
{
    static const int lengths[MONTHS] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = date->year % 4 == 0 && (date->year % 100 != 0 || date->year % 400 == 0);
    return date->month >= 1 && date->month <= MONTHS && date->day >= 1 &&
           date->day <= lengths[date->month - 1] + (date->month == 2 && is_leap);
}

static enum fit read_with_year(struct bytes text, size_t year_digits,
                               struct date readings[READINGS])
{
    struct date *date = &readings[0];
    *date = (struct date){0};
    enum fit fit = take_calendar_day(&text, year_digits, date);
    if (fit == FITS_NEITHER || !read_rest(text, date))
        return FITS_NEITHER;
    if (fit == FITS_ALIKE || date->day == date->month)
        return is_real(date) ? FITS_ALIKE : FITS_NEITHER;
    readings[1] = *date;
    readings[1].day = date->month;
    readings[1].month = date->day;
    return (is_real(date) ? FITS_FIRST : 0) | (is_real(&readings[1]) ? FITS_SECOND : 0);
}

enum fit date_read(struct bytes text, struct date readings[READINGS])
{
    text = trim(text);
    if (text.size < LEAST_DATE_BYTES || text.size > MOST_DATE_BYTES)
        return FITS_NEITHER;
    /* This spares most text the search for a month's name. */
    uint8_t last = text.data[text.size - 1];
    if (!is_digit(last) && !holds(text, ':'))
        return FITS_NEITHER;
    return read_with_year(text, YEAR_DIGITS, readings);
}

bool has_short_year(struct bytes text)
{
    struct date readings[READINGS];
    return date_read(text, readings) == FITS_NEITHER && !holds(text, '.') &&
           read_with_year(trim(text), 2, readings) != FITS_NEITHER;
}

/* printf would take longer than reading the row does. */
static void write_part(struct buffer *out, char before, int value, size_t digits)
{
    char text[8] = {before};
    for (size_t i = digits; i > 0; i--, value /= 10)
        text[i] = (char)('0' + value % 10);
    buffer_append(out, text, digits + 1);
}

void date_write_json(struct buffer *out, const struct date *date)
{
    write_part(out, '"', date->year, YEAR_DIGITS);
    write_part(out, '-', date->month, 2);
    write_part(out, '-', date->day, 2);
    write_part(out, 'T', date->second_of_day / 3600, 2);
    write_part(out, ':', date->second_of_day / 60 % 60, 2);
    write_part(out, ':', date->second_of_day % 60, 2);
    write_part(out, '.', date->microsecond, 6);
    write_part(out, date->offset < 0 ? '-' : '+', abs(date->offset) / 60, 2);
    write_part(out, ':', abs(date->offset) % 60, 2);
    buffer_u8(out, '"');
}
