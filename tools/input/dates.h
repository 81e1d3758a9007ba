/* Dates as people and spreadsheets write them: 2024/1/31, 31.01.2024 13:05, Jan 31, 2024 1:05 PM.
 * The year has four digits, since two do not say the century. */
#pragma once

#include "tools/input/notation.h"

struct date {
    int year;
    int month;
    int day;
    int second_of_day;
    int microsecond;
    /* Minutes ahead of UTC. */
    int offset;
    /* It has a time of day but no zone, and is taken as UTC. */
    bool lacks_zone;
};

enum fit date_read(struct bytes text, struct date readings[READINGS]);

/* As a JSON string, in RFC 3339. */
void date_write_json(struct buffer *out, const struct date *date);

/* Whether it is written like 1/31/24 or 31-Jan-24. */
bool has_short_year(struct bytes text);
