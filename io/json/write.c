#include "io/json/write.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

/* glibc returns a static object for the C locale, so this neither allocates nor fails. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

double decimal_to_double(const char *text, char **end)
{
    return strtod_l(text, end, c_locale());
}

static void write_escape(struct buffer *out, uint8_t character)
{
    static const char plain[] = "\"\\\n\r\t\b\f";
    static const char letters[] = "\"\\nrtbf";
    const char *found = memchr(plain, character, sizeof plain - 1);
    if (!found) {
        buffer_printf(out, "\\u%04x", character);
        return;
    }
    buffer_u8(out, '\\');
    buffer_u8(out, (uint8_t)letters[found - plain]);
}

void json_write_string(struct buffer *out, struct bytes text)
{
    buffer_u8(out, '"');
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool c1_control = byte == 0xC2 && i + 1 < text.size && text.data[i + 1] < 0xA0;
        if (byte >= 0x20 && byte != '"' && byte != '\\' && byte != 0x7F && !c1_control)
            continue;
        buffer_append(out, text.data + start, i - start);
        i += c1_control;
        write_escape(out, text.data[i]);
        start = i + 1;
    }
    if (start < text.size)
        buffer_bytes(out, bytes_from(text, start));
    buffer_u8(out, '"');
}

static void write_shortest(struct buffer *out, double value, bool single)
{
    int most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    char text[32];
    locale_t previous = uselocale(c_locale());
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= most; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        double read_back = single ? (double)strtof(text, NULL) : strtod(text, NULL);
        if (read_back == value)
            break;
    }
    uselocale(previous);
    buffer_text(out, text);
}

void json_write_double(struct buffer *out, double value)
{
    write_shortest(out, value, false);
}

static void write_fixed(struct buffer *out, bool is_negative, uint32_t digits, unsigned decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[16];
    char *start = text + sizeof text;
    for (unsigned place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    if (is_negative)
        *--start = '-';
    buffer_append(out, start, (size_t)(text + sizeof text - start));
}

/* Vectors hold floats by the million. Where write_shortest would use no exponent, a float times the
 * power of ten is exact in a double, so this finds the same spelling twenty times sooner. */
static bool write_usual_float(struct buffer *out, float value)
{
    double magnitude = fabs((double)value);
    if (magnitude >= 999999 || (magnitude < 1e-4 && magnitude != 0))
        return false;
    static const double powers[] = {1e0, 1e1, 1e2, 1e3,  1e4,  1e5, 1e6,
                                    1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
    for (unsigned decimals = 0; decimals < COUNT_OF(powers); decimals++) {
        double power = powers[decimals];
        if (magnitude * power < 1e5 && magnitude != 0)
            continue;
        double digits = rint(magnitude * power);
        if ((float)(digits / power) == magnitude) {
            write_fixed(out, signbit(value), (uint32_t)digits, decimals);
            return true;
        }
    }
    return false;
}

void json_write_float(struct buffer *out, float value)
{
    if (!write_usual_float(out, value))
        write_shortest(out, value, true);
}

void json_write_comma(struct buffer *out)
{
    if (out->size > 0 && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[')
        buffer_u8(out, ',');
}

void json_write_name(struct buffer *out, struct bytes name)
{
    json_write_comma(out);
    json_write_string(out, name);
    buffer_u8(out, ':');
}

void json_write_text_member(struct buffer *out, const char *name, const char *text)
{
    json_write_name(out, bytes_of(name));
    json_write_string(out, bytes_of(text));
}

void json_write_number_member(struct buffer *out, const char *name, uint64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    json_write_name(out, bytes_of(name));
    buffer_text(out, digits);
}

void json_write_bool_member(struct buffer *out, const char *name, bool value)
{
    json_write_name(out, bytes_of(name));
    buffer_text(out, value ? "true" : "false");
}
