#include "tools/input/records.h"

#include <inttypes.h>

#include "io/base/limits.h"
#include "tools/input/text.h"

varve_status records_open(struct records *records, struct input *input, varve_error *err)
{
    *records = (struct records){.input = input, .format = input->format};
    records->lines.most_bytes = input->format == FORMAT_KEYS ? MAX_KEY_BYTES : MAX_DOCUMENT_BYTES;
    return input_open_stream(input, &records->lines.stream, err);
}

void records_clear(struct records *records)
{
    lines_clear(&records->lines);
    table_clear(&records->table);
}

static varve_status start(struct records *records, varve_error *err)
{
    struct input *input = records->input;
    struct stream *stream = &records->lines.stream;
    TRY(sniff_format(stream, &records->format, err));
    records->is_started = true;
    if (!format_is_table(records->format))
        return VARVE_OK;
    if (records->spools_tables && !input->can_reread) {
        TRY(input_spool(input, stream, err));
        stream_clear(stream);
        TRY(input_open_stream(input, stream, err));
    }
    struct layout layout = input->options->layout;
    /* A spreadsheet keeps a file's name, whatever it is saved as. */
    bool is_misnamed =
        input->options->format == FORMAT_UNKNOWN && !holds(stream_window(stream), '\t');
    if (!layout.delimiter && records->format != FORMAT_CSV && !is_misnamed)
        layout.delimiter = '\t';
    records->table = (struct table){.layout = layout,
                                    .is_header_given = layout.header_line > 0,
                                    .has_quotes = records->format != FORMAT_PLAIN_TSV,
                                    .is_quoting_given = input->options->format == FORMAT_TSV,
                                    .is_live = !input->can_reread};
    return VARVE_OK;
}

static void mark_malformed(const struct records *records, struct record *record)
{
    record->kind = RECORD_MALFORMED;
    record->text = bytes_of(records->fault.message);
}

static varve_status next_row(struct records *records, struct record *record, varve_error *err)
{
    struct table *table = &records->table;
    varve_status status =
        table_next(table, &records->lines.stream, &record->cells, &records->fault);
    records->input->notations.has_semicolons = table->layout.delimiter == ';';
    record->line = table->line;
    record->kind = record->cells ? RECORD_ROW : RECORD_END;
    if (status == VARVE_REJECTED)
        mark_malformed(records, record);
    else if (status != VARVE_OK)
        return error_copy(err, &records->fault);
    return VARVE_OK;
}

/* Spaces are a valid key, so only an empty line is passed over. */
static varve_status next_key(struct lines *lines, struct bytes *key, varve_error *err)
{
    do
        TRY(lines_next(lines, key, err));
    while (key->data && key->size == 0);
    return VARVE_OK;
}

static void check_encoding(struct records *records, struct record *record)
{
    size_t good = utf8_prefix_size(record->text);
    if (good == record->text.size)
        return;
    struct position position = position_after(bytes_at(record->text.data, good));
    error_set(&records->fault, VARVE_REJECTED,
              "at character %" PRIu64 ", the byte 0x%02X is not UTF-8; " NAME_THE_ENCODING,
              position.column, record->text.data[good]);
    record->line += position.line - 1;
    mark_malformed(records, record);
}

static varve_status next_text(struct records *records, struct record *record, varve_error *err)
{
    struct lines *lines = &records->lines;
    bool is_json = records->format == FORMAT_JSON;
    bool is_key = records->format == FORMAT_KEYS;
    if (is_json)
        TRY(values_next(&records->values, &lines->stream, &record->text, err));
    else
        TRY((is_key ? next_key : lines_next_filled)(lines, &record->text, err));
    if (!record->text.data)
        return VARVE_OK;
    record->line = is_json ? records->values.line : lines->stream.line;
    bool is_overlong = is_json ? records->values.is_overlong : lines->is_overlong;
    record->kind = is_overlong ? RECORD_OVERSIZED : RECORD_TEXT;
    if (!is_overlong && !is_key)
        check_encoding(records, record);
    return VARVE_OK;
}

varve_status records_next(struct records *records, uint64_t deadline_us, struct record *record,
                          varve_error *err)
{
    *record = (struct record){RECORD_END};
    records->lines.stream.deadline_us = deadline_us;
    if (!records->is_started)
        TRY(start(records, err));
    return (format_is_table(records->format) ? next_row : next_text)(records, record, err);
}
