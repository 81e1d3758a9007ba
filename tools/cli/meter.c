#include "tools/cli/meter.h"

#include <stdio.h>

#include "io/base/clock.h"
#include "tools/cli/human.h"

#define REDRAW_US (100 * US_PER_MS)
#define BAR_CELLS 24

static struct {
    /* NULL while there is to be no bar. */
    const char *label;
    enum meter_unit unit;
    uint64_t next_draw_us;
    /* How many columns the bar covers now. */
    int columns;
} meter;

void meter_start(const char *label, enum meter_unit unit)
{
    meter.label = isatty(STDERR_FILENO) ? label : NULL;
    meter.unit = unit;
    meter.next_draw_us = 0;
}

static struct spelling spell_amount(uint64_t amount)
{
    return meter.unit == METER_BYTES ? spell_size(amount) : spell_number(amount);
}

static void write_bar(struct buffer *line, uint64_t done, uint64_t total)
{
    double share = (double)LESSER(done, total) / (double)total;
    buffer_u8(line, '[');
    for (int cell = 0; cell < BAR_CELLS; cell++)
        buffer_u8(line, cell < (int)(share * BAR_CELLS) ? '#' : '-');
    buffer_printf(line, "] %3d%%  %s of %s", (int)(share * 100), spell_amount(done).text,
                  spell_amount(total).text);
}

/* Spaces cover the rest of the last line, so this needs no escape sequence. */
static void draw(uint64_t done, uint64_t total)
{
    SCOPED(buffer) line = {0};
    buffer_printf(&line, "%s ", meter.label);
    if (total > 0)
        write_bar(&line, done, total);
    else
        buffer_text(&line, spell_amount(done).text);
    /* A line that wrapped could not be drawn over. */
    int columns = (int)LESSER(line.size, terminal_columns(STDERR_FILENO) - 1);
    fprintf(stderr, "\r%-*.*s", meter.columns, columns, (const char *)buffer_contents(&line).data);
    meter.columns = columns;
}

void meter_update(uint64_t done, uint64_t total)
{
    if (!meter.label)
        return;
    uint64_t now_us = monotonic_us();
    if (now_us < meter.next_draw_us)
        return;
    meter.next_draw_us = now_us + REDRAW_US;
    draw(done, total);
}

void meter_callback(void *context, uint64_t done, uint64_t total)
{
    (void)context;
    meter_update(done, total);
}

void meter_erase(void)
{
    if (meter.columns > 0)
        fprintf(stderr, "\r%*s\r", meter.columns, "");
    meter.columns = 0;
}
