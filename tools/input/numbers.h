/* Numbers as people and spreadsheets write them: 1,234.5, 1.234,5, 1 234, (8.25), $12, 1.5E+3. */
#pragma once

#include "tools/input/notation.h"

#define MOST_NUMBER_BYTES 100

struct number {
    /* Digits alone, or digits and ".0", as a column of integers with gaps is often exported. */
    bool is_whole;
    bool is_negative;
    bool has_exponent;
    /* It may be a code that only looks like a number: 007, +4930123456, 12E3, (1). */
    bool may_be_code;
    bool has_leading_zero;
    /* Of the part before the decimal mark, unless that overflows. */
    uint64_t magnitude;
    bool overflows;
    /* 0 if it has no currency sign, and otherwise one bit for each. */
    uint8_t currency;
    /* As JSON, with no digit lost. */
    size_t size;
    char spelling[MOST_NUMBER_BYTES + 8];
};

enum fit number_read(struct bytes text, struct number readings[READINGS]);
