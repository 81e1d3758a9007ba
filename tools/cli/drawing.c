#include "tools/cli/drawing.h"

#include <math.h>
#include <stdio.h>
#include <uniwidth.h>

void write_left(struct buffer *out, struct bytes text, size_t columns)
{
    size_t used = write_trimmed(out, text, columns);
    buffer_printf(out, "%*s", (int)(columns - used), "");
}

void write_right(struct buffer *out, const char *text, size_t columns)
{
    int padding = (int)columns - u8_strwidth((const uint8_t *)text, "UTF-8");
    buffer_printf(out, "%*s%s", GREATER(padding, 1), "", text);
}

static double share_of(uint64_t part, uint64_t whole)
{
    return whole > 0 ? (double)LESSER(part, whole) / (double)whole : 0;
}

struct spelling spell_share(uint64_t part, uint64_t whole)
{
    struct spelling spelling = {"<1%"};
    long percent = lround(100 * share_of(part, whole));
    if (percent > 0 || part == 0 || whole == 0)
        snprintf(spelling.text, sizeof spelling.text, "%ld%%", percent);
    return spelling;
}

struct spelling spell_rate(double per_second)
{
    if (per_second >= 10 || per_second == 0)
        return spell_number((uint64_t)llround(per_second));
    struct spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.1f", per_second);
    return spelling;
}

void write_bar(struct buffer *out, uint64_t part, uint64_t whole, size_t columns)
{
    size_t filled = (size_t)lround(share_of(part, whole) * (double)columns);
    for (size_t i = 0; i < filled; i++)
        buffer_text(out, "■");
    write_style(out, STYLE_FAINT);
    for (size_t i = filled; i < columns; i++)
        buffer_text(out, "·");
    write_style(out, STYLE_PLAIN);
}

void write_sparkline(struct buffer *out, const double *values, size_t count, double low,
                     double high, size_t columns)
{
    /* No full block, which would run into the graph above. */
    static const char *const marks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    size_t highest = COUNT_OF(marks) - 1;
    buffer_printf(out, "%*s", (int)(columns - count), "");
    for (size_t i = 0; i < count; i++) {
        /* Rounded up, so that only `low` itself gets the lowest mark. */
        double share = values[i] > low ? (values[i] - low) / (high - low) : 0;
        buffer_text(out, isnan(values[i]) ? " " : marks[(size_t)ceil(share * (double)highest)]);
    }
}
