#include "tools/input/outline.h"

#include "tools/input/dates.h"
#include "tools/input/numbers.h"
#include "tools/input/text.h"
#include "tools/input/words.h"

#define USUAL_NAMES "id _id key sku isbn name title author description email url date price"
#define PHRASE_WORDS 3
#define YEAR_DIGITS 4
/* More lines than this, with nothing to set them off, may be a table of one column. */
#define MOST_TITLE_LINES 3

static bool is_value(struct bytes cell)
{
    struct number numbers[READINGS];
    struct date dates[READINGS];
    return number_read(cell, numbers) != FITS_NEITHER || date_read(cell, dates) != FITS_NEITHER;
}

static bool is_phrase(struct bytes cell)
{
    size_t words = 1;
    for (size_t i = 1; i < cell.size; i++)
        words += cell.data[i] == ' ' && cell.data[i - 1] != ' ';
    return words >= PHRASE_WORDS;
}

static void add_cell(struct shape *shape, struct bytes cell, size_t column)
{
    uint64_t bit = column < 64 ? UINT64_C(1) << column : 0;
    bool holds_value = is_value(cell);
    shape->filled++;
    shape->has_values |= holds_value;
    shape->values |= holds_value ? bit : 0;
    shape->words |= holds_value || means_missing(cell) ? 0 : bit;
    shape->has_phrase |= is_phrase(cell);
    shape->has_usual_name |= is_among(cell, USUAL_NAMES);
}

/* Years in a run, as in region,2023,2024, are names rather than values. */
static bool names_years(const struct rows *rows)
{
    uint64_t last = 0;
    size_t years = 0;
    for (size_t i = 0; i < CELL_COUNT(rows); i++) {
        struct number numbers[READINGS];
        struct bytes cell = CELLS(rows)[i];
        if (cell.size == 0 || !is_value(cell))
            continue;
        if (i == 0 || cell.size != YEAR_DIGITS || number_read(cell, numbers) != FITS_ALIKE ||
            (years > 0 && numbers[0].magnitude != last + 1))
            return false;
        last = numbers[0].magnitude;
        years++;
    }
    return years > 1;
}

static bool is_detail(const struct shape *shape, struct bytes first)
{
    bool is_pair = shape->filled == 2 && shape->words == 1 && shape->values == 2;
    return first.size > 1 && (is_pair || first.data[0] == '#' || take_suffix(&first, ":"));
}

void outline_add(struct outline *outline, const struct rows *rows, uint64_t line, struct bytes text,
                 uint8_t delimiter)
{
    struct shape shape = {.line = line, .cells = rows->is_complete ? CELL_COUNT(rows) : 0};
    for (size_t i = 0; i < shape.cells; i++) {
        if (CELLS(rows)[i].size == 0)
            continue;
        shape.has_gaps |= shape.filled > 0 && CELLS(rows)[i - 1].size == 0;
        add_cell(&shape, CELLS(rows)[i], i);
    }
    if (shape.filled == 0) {
        if (outline->count > 0)
            outline->rows[outline->count - 1].precedes_blank = true;
        return;
    }
    shape.has_values &= !names_years(rows);
    shape.is_title = shape.filled == 1 && CELLS(rows)[0].size > 0;
    shape.is_detail = is_detail(&shape, CELLS(rows)[0]);
    shape.is_spaced = memmem(text.data, text.size, (uint8_t[]){delimiter, ' '}, 2) != NULL;
    outline->most_filled = GREATER(outline->most_filled, shape.filled);
    outline->rows[outline->count++] = shape;
}

/* Whether a row could be the details of an export, or the names of groups of columns. */
static bool is_sparse(const struct outline *outline, size_t row)
{
    size_t filled = outline->rows[row].filled;
    if (filled * 2 <= outline->most_filled)
        return true;
    for (; row < outline->count && outline->rows[row].filled < outline->most_filled; row++)
        if (outline->rows[row].precedes_blank)
            return true;
    return false;
}

/* Whether it has a word above a column of numbers or dates. */
static bool heads_values(const struct outline *outline, size_t row)
{
    uint64_t values = 0;
    uint64_t words = 0;
    for (size_t below = row + 1; below < outline->count; below++) {
        values |= outline->rows[below].values;
        words |= outline->rows[below].words;
    }
    return (outline->rows[row].words & values & ~words) != 0;
}

static bool shows_names(const struct outline *outline, size_t row)
{
    return outline->rows[row].has_usual_name || heads_values(outline, row);
}

/* Whether most rows below it go with it, rather than with those above it. */
static bool starts_table(const struct outline *outline, size_t row)
{
    const struct shape *rows = outline->rows;
    size_t most_above = 0;
    bool is_padded = false;
    for (size_t above = 0; above < row; above++) {
        most_above = GREATER(most_above, rows[above].filled);
        is_padded |= rows[above].cells == rows[row].cells;
    }
    size_t followers = 0;
    for (size_t below = row + 1; below < outline->count; below++)
        followers +=
            is_padded ? rows[below].filled > most_above : rows[below].cells > rows[row - 1].cells;
    if (row + 1 == outline->count)
        return rows[row].has_usual_name && most_above == 1;
    return followers * 2 > outline->count - row - 1;
}

/* Whether `top`, the first row of several cells, can only be a remark above `header`. */
static bool is_remark(const struct outline *outline, size_t top, size_t header)
{
    const struct shape *row = &outline->rows[top];
    size_t wide = 0;
    size_t widest = 0;
    for (size_t i = top; i < header; i++) {
        wide += outline->rows[i].filled > 1;
        widest = GREATER(widest, outline->rows[i].filled);
    }
    if (row->is_detail && !row->has_usual_name && (wide == 1 || widest == 2))
        return true;
    if (wide > 1)
        return false;
    if (row->is_spaced && !outline->rows[header].is_spaced && !row->has_usual_name)
        return row->precedes_blank || shows_names(outline, header);
    return shows_names(outline, header) &&
           (row->has_gaps || outline->rows[header - 1].precedes_blank);
}

/* Whether the lone cells above `header` can only be a title. */
static bool is_titled(const struct outline *outline, size_t header)
{
    if (!starts_table(outline, header))
        return false;
    if (outline->rows[0].is_detail || shows_names(outline, header))
        return true;
    if (header > MOST_TITLE_LINES || outline->rows[0].has_usual_name)
        return false;
    return outline->rows[header - 1].precedes_blank || !outline->rows[header].is_spaced;
}

/* Whether `row` is just one more of the table that begins at `top`: no fuller than its header, or
 * an odd one well inside it. */
static bool is_stray(const struct outline *outline, size_t top, size_t row)
{
    const struct shape *rows = outline->rows;
    if (shows_names(outline, row))
        return false;
    if (rows[row].cells == rows[top].cells && rows[row].filled <= rows[top].filled)
        return !rows[top].is_detail;
    return row - top >= MOST_TITLE_LINES && !starts_table(outline, row) &&
           !rows[row - 1].precedes_blank;
}

/* Whether `top` could be a title that is as wide as its table, with the header at `row`. */
static bool could_be_title(const struct outline *outline, size_t top, size_t row)
{
    const struct shape *title = &outline->rows[top];
    const struct shape *header = &outline->rows[row];
    bool is_set_off = outline->rows[row - 1].precedes_blank && !header->precedes_blank;
    if (header->has_values || title->has_usual_name || row + 1 == outline->count)
        return false;
    if (row > top + 1)
        return is_set_off && header->has_usual_name;
    bool is_sentence = title->is_spaced && !header->is_spaced;
    if (is_set_off)
        return is_sentence || title->has_phrase || title->cells == 1 ||
               title->cells != header->cells || shows_names(outline, row);
    if (header->has_usual_name)
        return is_sentence || title->has_phrase || title->cells == 1;
    return title->has_phrase && !header->has_phrase &&
           (is_sentence || (title->cells == 1 && heads_values(outline, row)));
}

static struct candidates look_below(const struct outline *outline, size_t top)
{
    for (size_t row = top + 1; row < outline->count && row <= top + MOST_TITLE_LINES; row++)
        if (could_be_title(outline, top, row))
            return (struct candidates){top, row};
    return (struct candidates){top, top};
}

struct candidates outline_find_header(const struct outline *outline)
{
    size_t top = 0;
    while (top + 1 < outline->count && outline->rows[top].is_title && outline->most_filled > 1)
        top++;
    size_t full = top;
    while (full < outline->count && is_sparse(outline, full))
        full++;
    if (full == outline->count || outline->rows[full].has_values || is_stray(outline, top, full))
        full = top;
    if (full > top && !(starts_table(outline, full) && is_remark(outline, top, full)))
        return (struct candidates){top, full};
    if (top == 0 || is_titled(outline, top) || (full > top && top <= MOST_TITLE_LINES))
        return look_below(outline, full);
    if (is_stray(outline, 0, top))
        return look_below(outline, 0);
    return (struct candidates){0, look_below(outline, full).lower};
}
