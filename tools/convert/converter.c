#include "tools/convert/converter.h"

#include <inttypes.h>

#include "tools/cli/print.h"
#include "tools/convert/document.h"
#include "tools/convert/header.h"
#include "tools/convert/row.h"

varve_status converter_run(struct converter *converter, const struct record *record,
                           struct bytes *result, varve_error *err)
{
    converter->line = record->line;
    buffer_reset(&converter->out);
    if (record->kind == RECORD_ROW)
        return convert_row(converter, record->cells, result, err);
    *result = record->text;
    if (converter->records->format == FORMAT_KEYS)
        return VARVE_OK;
    return convert_document(converter, result, err);
}

varve_status converter_finish(struct converter *converter, varve_error *err)
{
    const struct records *records = converter->records;
    if (records->table.totals_line > 0)
        print_message("varve: %s:%" PRIu64 ": the last row looks like totals, but is taken as a "
                      "record; remove it if it is none",
                      records->input->name, records->table.totals_line);
    /* A stray line must not pass for the header of a table with no rows. */
    return records->table.headings && !converter->bindings ? bind_header(converter, err) : VARVE_OK;
}

void converter_clear(struct converter *converter)
{
    free(converter->bindings);
    json_parser_free(converter->parser);
    buffer_clear(&converter->out);
    arena_clear(&converter->texts);
}
