#include "io/schema/date.h"

#include <ctype.h>
#include <time.h>

#include "io/base/cursor.h"

#define MILLION 1000000
#define FIRST_SECOND INT64_C(-62167219200) /* 0000-01-01T00:00:00Z */
#define LAST_SECOND INT64_C(253402300799)  /* 9999-12-31T23:59:59Z */

static int read_number(struct cursor *in, int digits, int most)
{
    int number = 0;
    for (int i = 0; i < digits; i++) {
        uint8_t digit = cursor_u8(in);
        if (!isdigit(digit))
            cursor_fail(in);
        number = number * 10 + (digit - '0');
    }
    if (number > most)
        cursor_fail(in);
    return in->failed ? 0 : number;
}

static uint8_t expect(struct cursor *in, const char *choices)
{
    uint8_t found = cursor_u8(in);
    if (found == 0 || !strchr(choices, found))
        cursor_fail(in);
    return found;
}

static int64_t read_day(struct cursor *in)
{
    struct tm day = {.tm_year = read_number(in, 4, 9999) - 1900};
    expect(in, "-");
    int month = read_number(in, 2, 12) - 1;
    expect(in, "-");
    day.tm_mday = read_number(in, 2, 31);
    day.tm_mon = month;
    /* timegm moves a day that does not exist into another month. */
    time_t seconds = timegm(&day);
    if (day.tm_mon != month)
        cursor_fail(in);
    return seconds;
}

static int64_t read_hours_and_minutes(struct cursor *in)
{
    int64_t hours = read_number(in, 2, 23);
    expect(in, ":");
    return 60 * (60 * hours + read_number(in, 2, 59));
}

static int read_fraction(struct cursor *in)
{
    if (cursor_left(in) == 0 || *in->at != '.')
        return 0;
    cursor_u8(in);
    int microseconds = 0;
    int place = MILLION;
    do {
        place /= 10;
        microseconds += place * read_number(in, 1, 9);
    } while (cursor_left(in) > 0 && isdigit(*in->at));
    return microseconds;
}

bool date_parse(struct bytes text, int64_t *microseconds)
{
    struct cursor in = cursor_over(text);
    int64_t seconds = read_day(&in);
    int fraction = 0;
    if (cursor_left(&in) > 0) {
        expect(&in, "Tt ");
        seconds += read_hours_and_minutes(&in);
        expect(&in, ":");
        seconds += read_number(&in, 2, 60);
        fraction = read_fraction(&in);
        uint8_t zone = expect(&in, "Zz+-");
        if (zone == '+' || zone == '-')
            seconds += (zone == '+' ? -1 : 1) * read_hours_and_minutes(&in);
    }
    *microseconds = seconds * MILLION + fraction;
    return cursor_finished(&in) && seconds >= FIRST_SECOND && seconds <= LAST_SECOND;
}

void date_write(struct buffer *out, int64_t microseconds)
{
    int64_t fraction = (microseconds % MILLION + MILLION) % MILLION;
    time_t seconds = (time_t)(microseconds / MILLION - (microseconds % MILLION < 0));
    struct tm time;
    gmtime_r(&seconds, &time);
    buffer_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d", time.tm_year + 1900, time.tm_mon + 1,
                  time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec);
    int digits = 6;
    for (; digits > 0 && fraction % 10 == 0; digits--)
        fraction /= 10;
    if (digits > 0)
        buffer_printf(out, ".%0*d", digits, (int)fraction);
    buffer_u8(out, 'Z');
}
