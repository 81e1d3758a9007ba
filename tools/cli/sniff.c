#include "tools/cli/sniff.h"

#include <inttypes.h>

#define MAGIC(text)                               \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

#define CONVERT_UTF16 "convert it with `iconv -f UTF-16 -t UTF-8`"
#define CONVERT_UTF32 "convert it with `iconv -f UTF-32 -t UTF-8`"
#define ONE_A_LINE "give one JSON object a line"

static const struct {
    struct bytes magic;
    const char *kind;
    const char *remedy;
} signatures[] = {
    {MAGIC("\x1F\x8B"), "compressed with gzip", "pipe it through `zcat`"},
    {MAGIC("\x28\xB5\x2F\xFD"), "compressed with zstd", "pipe it through `zstdcat`"},
    {MAGIC("\xFD\x37\x7A\x58\x5A"), "compressed with xz", "pipe it through `xzcat`"},
    {MAGIC("PK\x03\x04"), "a zip archive or a spreadsheet", "give a text file"},
    /* UTF-32 comes first, since its mark begins as that of UTF-16 does. */
    {MAGIC("\xFF\xFE\x00\x00"), "UTF-32, not UTF-8", CONVERT_UTF32},
    {MAGIC("\x00\x00\xFE\xFF"), "UTF-32, not UTF-8", CONVERT_UTF32},
    {MAGIC("\xFF\xFE"), "UTF-16, not UTF-8", CONVERT_UTF16},
    {MAGIC("\xFE\xFF"), "UTF-16, not UTF-8", CONVERT_UTF16},
};

static varve_status refuse(const struct lines *lines, const char *kind, const char *remedy,
                           varve_error *err)
{
    return fail(err, VARVE_INVALID, "%s:%" PRIu64 ": the input seems to be %s; %s", lines->name,
                lines->number, kind, remedy);
}

static bool holds(struct bytes line, char character)
{
    return memchr(line.data, character, line.size) != NULL;
}

varve_status sniff_text(const struct lines *lines, struct bytes first_line, varve_error *err)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (bytes_start_with(first_line, signatures[i].magic))
            return refuse(lines, signatures[i].kind, signatures[i].remedy, err);
    if (holds(bytes_at(first_line.data, LESSER(first_line.size, 2)), '\0'))
        return refuse(lines, "UTF-16 or binary data", "give text in UTF-8", err);
    return VARVE_OK;
}

static varve_status refuse_carriage_returns(const struct lines *lines, varve_error *err)
{
    return refuse(lines, "lines that end in carriage returns alone",
                  "pipe it through `tr '\\r' '\\n'`", err);
}

/* Read as one key, such a file would delete nothing and still succeed. */
varve_status sniff_keys(const struct lines *lines, struct bytes first_line, varve_error *err)
{
    TRY(sniff_text(lines, first_line, err));
    return holds(first_line, '\r') ? refuse_carriage_returns(lines, err) : VARVE_OK;
}

/* A line such as [1, 2] is only a bad record. */
static bool opens_array_of_documents(struct bytes line)
{
    if (!bytes_start_with(line, bytes_of("[")))
        return false;
    struct bytes inside = skip_blanks(bytes_from(line, 1));
    return inside.size == 0 || inside.data[0] == '{';
}

static bool opens_spread_object(struct bytes line)
{
    return bytes_start_with(line, bytes_of("{")) && skip_blanks(bytes_from(line, 1)).size == 0;
}

static bool is_table_heading(struct bytes line)
{
    if (holds(line, '{') || bytes_start_with(line, bytes_of("[")))
        return false;
    return holds(line, ',') || holds(line, ';') || holds(line, '\t');
}

varve_status sniff_json_lines(const struct lines *lines, struct bytes first_line, varve_error *err)
{
    TRY(sniff_text(lines, first_line, err));
    struct bytes line = skip_blanks(first_line);
    if (opens_array_of_documents(line))
        return refuse(lines, "a JSON array, not JSON Lines", ONE_A_LINE ", as `jq -c '.[]'` does",
                      err);
    if (opens_spread_object(line))
        return refuse(lines, "indented JSON, not JSON Lines", ONE_A_LINE ", as `jq -c .` does",
                      err);
    if (memmem(line.data, line.size, "}\r{", strlen("}\r{")))
        return refuse_carriage_returns(lines, err);
    if (is_table_heading(line))
        return refuse(lines, "CSV or TSV, not JSON Lines", ONE_A_LINE, err);
    return VARVE_OK;
}
