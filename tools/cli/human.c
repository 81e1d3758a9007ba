#include "tools/cli/human.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistr.h>
#include <uniwidth.h>

#include "io/base/clock.h"
#include "io/base/limits.h"
#include "io/base/printable.h"

#define USUAL_COLUMNS 100
/* Marks take no column, so a line needs a limit in bytes too. */
#define MOST_BYTES_PER_COLUMN 16

struct spelling spell_number(uint64_t number)
{
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct spelling spelling = {0};
    char *end = spelling.text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return spelling;
}

struct spelling spell_count(uint64_t count, const char *noun)
{
    struct spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%s %s%s", spell_number(count).text, noun,
             count == 1 ? "" : "s");
    return spelling;
}

static struct spelling spell_measure(double amount, int decimals, const char *unit)
{
    struct spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.*f %s", decimals, amount, unit);
    return spelling;
}

struct spelling spell_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= KIB && unit + 1 < COUNT_OF(units); unit++)
        amount /= KIB;
    return spell_measure(amount, unit > 0, units[unit]);
}

struct spelling spell_duration(uint64_t us)
{
    if (us < US_PER_MS)
        return spell_measure((double)us, 0, "µs");
    if (us < US_PER_SECOND)
        return spell_measure((double)us / US_PER_MS, 1, "ms");
    return spell_measure((double)us / US_PER_SECOND, 1, "s");
}

struct spelling spell_age(uint64_t seconds)
{
    double minutes = (double)seconds / 60;
    if (minutes < 2)
        return spell_measure((double)seconds, 0, "s");
    if (minutes < 120)
        return spell_measure(minutes, 0, "min");
    return spell_measure(minutes / 60, 1, "h");
}

static bool wants_colour(void)
{
    static int wanted = -1;
    if (wanted < 0) {
        const char *refusal = getenv("NO_COLOR");
        const char *terminal = getenv("TERM");
        bool refused = (refusal && refusal[0]) || (terminal && strcmp(terminal, "dumb") == 0);
        wanted = isatty(STDOUT_FILENO) && !refused;
    }
    return wanted;
}

void write_style(struct buffer *out, enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "0", [STYLE_STRONG] = "1",   [STYLE_FAINT] = "2",
        [STYLE_NAME] = "36", [STYLE_WARNING] = "33", [STYLE_MATCH] = "1;33",
    };
    if (wants_colour())
        buffer_printf(out, "\033[%sm", codes[style]);
}

void write_styled(struct buffer *out, enum style style, struct bytes text)
{
    write_style(out, style);
    printable_append(out, text);
    write_style(out, STYLE_PLAIN);
}

/* Copies until `out` holds `most_bytes`, with one space for each run of white space. */
static void squeeze_spaces(struct buffer *out, struct bytes text, size_t most_bytes)
{
    bool after_space = false;
    for (size_t i = 0; i < text.size && out->size < most_bytes; i++) {
        uint8_t byte = text.data[i];
        bool is_space = byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
        if (!is_space || !after_space)
            buffer_u8(out, is_space ? ' ' : byte);
        after_space = is_space;
    }
}

/* The longest start of the UTF-8 `text` that fits in `columns`; `*used` is what it takes. */
static struct bytes fitting_start(struct bytes text, size_t columns, size_t *used)
{
    size_t size = 0;
    *used = 0;
    while (size < text.size) {
        ucs4_t character = 0;
        int character_size = u8_mbtouc(&character, text.data + size, text.size - size);
        int width = uc_width(character, "UTF-8");
        if (width > 0 && *used + (size_t)width > columns)
            break;
        *used += (size_t)GREATER(width, 0);
        size += (size_t)character_size;
    }
    return bytes_at(text.data, size);
}

size_t write_trimmed(struct buffer *out, struct bytes text, size_t columns)
{
    SCOPED(buffer) squeezed = {0};
    SCOPED(buffer) safe = {0};
    size_t most_bytes = columns * MOST_BYTES_PER_COLUMN;
    squeeze_spaces(&squeezed, text, most_bytes);
    printable_append(&safe, buffer_contents(&squeezed));
    out->failed |= squeezed.failed || safe.failed;

    size_t used = 0;
    struct bytes shown = fitting_start(buffer_contents(&safe), columns, &used);
    if (shown.size == safe.size && squeezed.size < most_bytes) {
        buffer_bytes(out, shown);
        return used;
    }
    buffer_bytes(out, fitting_start(shown, columns - 1, &used));
    buffer_text(out, "…");
    return used + 1;
}

size_t terminal_columns(int fd)
{
    struct winsize size = {0};
    if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return USUAL_COLUMNS;
    return size.ws_col;
}
