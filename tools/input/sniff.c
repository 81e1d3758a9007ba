#include "tools/input/sniff.h"

#include "io/base/limits.h"
#include "tools/input/text.h"

#define MAGIC(text)                               \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

#define MOST_SNIFFED_BYTES (64 * KIB)
#define SAVE_AS_CSV "save it as CSV"

static const struct {
    struct bytes magic;
    const char *kind;
    const char *remedy;
} signatures[] = {
    {MAGIC("\xFD\x37\x7A\x58\x5A"), "compressed with xz", "pipe it through `xzcat`"},
    {MAGIC("BZh91AY&SY"), "compressed with bzip2", "pipe it through `bzcat`"},
    {MAGIC("PK\x03\x04"), "a zip archive or a spreadsheet", "unpack it, or " SAVE_AS_CSV},
    {MAGIC("\xD0\xCF\x11\xE0"), "an Excel workbook", SAVE_AS_CSV},
    {MAGIC("PAR1\x15"), "Parquet", SAVE_AS_CSV},
    {MAGIC("\x93NUMPY"), "a NumPy array", "write it as JSON, with tolist()"},
    /* UTF-32 comes first, since its mark begins as that of UTF-16 does. */
    {MAGIC("\xFF\xFE\x00\x00"), "UTF-32, not UTF-8", "read it with --encoding UTF-32"},
    {MAGIC("\x00\x00\xFE\xFF"), "UTF-32, not UTF-8", "read it with --encoding UTF-32"},
    {MAGIC("\xFF\xFE"), "UTF-16, not UTF-8", "read it with --encoding UTF-16"},
    {MAGIC("\xFE\xFF"), "UTF-16, not UTF-8", "read it with --encoding UTF-16"},
};

enum format format_named(struct bytes name)
{
    static const char *const names[] = {
        [FORMAT_JSON_LINES] = "jsonl ndjson",
        [FORMAT_JSON] = "json",
        [FORMAT_CSV] = "csv",
        [FORMAT_TSV] = "tsv tab",
        [FORMAT_PLAIN_TSV] = "plain-tsv",
    };
    for (enum format format = FORMAT_JSON_LINES; format < COUNT_OF(names); format++)
        if (is_among(name, names[format]))
            return format;
    return FORMAT_UNKNOWN;
}

enum format format_of_path(const char *path)
{
    struct bytes name = bytes_of(path);
    for (const uint8_t *dot = NULL; (dot = memrchr(name.data, '.', name.size));) {
        struct bytes extension = bytes_from(name, (size_t)(dot - name.data) + 1);
        if (!is_among(extension, "gz zst"))
            return format_named(extension);
        name.size -= extension.size + 1;
    }
    return FORMAT_UNKNOWN;
}

static varve_status refuse(const char *name, const char *kind, const char *remedy, varve_error *err)
{
    return fail(err, VARVE_INVALID, "%s:1: the input seems to be %s; %s", name, kind, remedy);
}

varve_status sniff_text(const char *name, struct bytes start, varve_error *err)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (bytes_start_with(start, signatures[i].magic))
            return refuse(name, signatures[i].kind, signatures[i].remedy, err);
    if (holds(bytes_at(start.data, LESSER(start.size, 2)), '\0'))
        return refuse(name, "UTF-16 or binary data",
                      "give UTF-8, or read it with --encoding UTF-16LE or UTF-16BE", err);
    return VARVE_OK;
}

static struct bytes first_line(struct bytes text)
{
    const uint8_t *newline = memchr(text.data, '\n', text.size);
    return newline ? bytes_at(text.data, (size_t)(newline - text.data)) : text;
}

static bool ends_with_brace(struct bytes line)
{
    return take_suffix(&line, "}");
}

/* Whether JSON that begins with this line is more than a record a line. A line such as [1, 2] is
 * only a bad record, unless the input is said to be JSON. */
static bool is_spread(struct bytes line, enum format said)
{
    struct bytes inside = trim(bytes_from(line, 1));
    if (line.data[0] == '[')
        return said == FORMAT_JSON || inside.size == 0 || inside.data[0] == '{' ||
               inside.data[0] == ']';
    return inside.size == 0 || memmem(line.data, line.size, "}\r{", strlen("}\r{")) ||
           (said == FORMAT_JSON && !ends_with_brace(line));
}

/* FORMAT_UNKNOWN if the line could be a title above a table. */
static enum format format_of_line(struct bytes line, enum format said)
{
    if (line.size == 0)
        return FORMAT_UNKNOWN;
    if (line.data[0] == '{' || line.data[0] == '[')
        return is_spread(line, said) ? FORMAT_JSON : FORMAT_JSON_LINES;
    /* A feed that is joined late may begin with the end of a record. */
    if (said != FORMAT_UNKNOWN || ends_with_brace(line) || holds(line, '{'))
        return FORMAT_JSON_LINES;
    bool is_divided = holds(line, ',') || holds(line, ';') || holds(line, '\t') || holds(line, '|');
    return is_divided ? FORMAT_CSV : FORMAT_UNKNOWN;
}

/* With `is_all`, no more text will be looked at. */
static enum format format_of_text(struct bytes text, enum format said, bool is_all)
{
    for (;;) {
        struct bytes line = first_line(text);
        bool is_last = line.size == text.size;
        /* An array may go on for ever without a line break. */
        if (is_last && !is_all && !bytes_start_with(trim(line), bytes_of("[{")))
            return FORMAT_UNKNOWN;
        enum format format = format_of_line(trim(line), said);
        if (format != FORMAT_UNKNOWN)
            return format;
        if (is_last)
            return FORMAT_JSON_LINES;
        text = bytes_from(text, line.size + 1);
    }
}

/* Read as one key, such a file would delete nothing and still succeed. */
static varve_status check_keys(const struct stream *stream, varve_error *err)
{
    struct bytes line = first_line(stream_window(stream));
    take_suffix(&line, "\r");
    if (!holds(line, '\r'))
        return VARVE_OK;
    return refuse(stream->name, "lines that end in carriage returns alone",
                  "pipe it through `tr '\\r' '\\n'`", err);
}

static bool has_read_enough(const struct stream *stream)
{
    return stream->ended || stream_window(stream).size >= MOST_SNIFFED_BYTES;
}

varve_status sniff_format(struct stream *stream, enum format *format, varve_error *err)
{
    while (!has_read_enough(stream) && !holds(stream_window(stream), '\n') &&
           !holds(stream_window(stream), '}'))
        TRY(stream_read_more(stream, err));
    TRY(sniff_text(stream->name, stream_window(stream), err));
    if (bytes_start_with(stream_window(stream), bytes_of(BYTE_ORDER_MARK)))
        stream_take(stream, strlen(BYTE_ORDER_MARK));
    if (*format == FORMAT_KEYS)
        return check_keys(stream, err);
    while (!format_is_table(*format)) {
        enum format found = format_of_text(stream_window(stream), *format, has_read_enough(stream));
        if (found != FORMAT_UNKNOWN) {
            *format = found;
            break;
        }
        TRY(stream_read_more(stream, err));
    }
    return VARVE_OK;
}
