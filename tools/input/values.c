#include "tools/input/values.h"

#include <inttypes.h>

#include "io/base/limits.h"
#include "tools/input/text.h"

static varve_status refuse(const struct stream *stream, uint64_t line, const char *cause,
                           varve_error *err)
{
    return fail(err, VARVE_INVALID, "%s:%" PRIu64 ": malformed JSON: %s", stream->name, line,
                cause);
}

static varve_status refuse_here(const struct stream *stream, const char *cause, varve_error *err)
{
    struct bytes near = stream_window(stream);
    near.size = LESSER(span_until(near, "\r\n"), 24);
    return fail(err, VARVE_INVALID, "%s:%" PRIu64 ": malformed JSON at %s: %s", stream->name,
                stream->line + 1, QUOTED(near), cause);
}

/* Takes one byte that lies between records, or notes that a record begins with it. */
static varve_status step_between(struct values *values, struct stream *stream, uint8_t byte,
                                 varve_error *err)
{
    enum values_place place = values->place;
    if (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n') {
        stream->line += byte == '\n';
    } else if (byte == '[' && place == OUTSIDE_ARRAY) {
        values->place = BEFORE_FIRST_ITEM;
    } else if (byte == ']' && (place == BEFORE_FIRST_ITEM || place == AFTER_ITEM)) {
        values->place = OUTSIDE_ARRAY;
    } else if (byte == ',' && place == AFTER_ITEM) {
        values->place = BEFORE_ITEM;
    } else if (place == AFTER_ITEM) {
        return refuse_here(stream, "a comma or ] must follow a record", err);
    } else if (byte == ',' || byte == ']' || byte == '}') {
        return refuse_here(stream, "a record must come here; remove any stray comma", err);
    } else {
        *values = (struct values){.line = stream->line + 1,
                                  .place = place == OUTSIDE_ARRAY ? OUTSIDE_ARRAY : AFTER_ITEM,
                                  .is_within = true};
        return VARVE_OK;
    }
    stream_take(stream, 1);
    return VARVE_OK;
}

/* These say whether the record has ended. */
static bool scan_string(struct values *values, struct bytes text)
{
    values->scanned += span_until(bytes_from(text, values->scanned), "\"\\");
    if (values->scanned == text.size)
        return false;
    /* The escaped character may have yet to be read. */
    values->is_in_string = text.data[values->scanned] == '\\';
    values->scanned += values->is_in_string ? 2 : 1;
    return !values->is_in_string && values->depth == 0;
}

static bool scan_byte(struct values *values, uint8_t byte)
{
    bool closes = byte == '}' || byte == ']';
    if (values->depth == 0 && values->scanned > 0 && (closes || byte == ',' || byte <= ' '))
        return true;
    values->scanned++;
    values->is_in_string = byte == '"';
    values->depth += byte == '{' || byte == '[';
    return closes && (values->depth == 0 || --values->depth == 0);
}

static bool scan(struct values *values, struct bytes text)
{
    while (values->scanned < text.size)
        if (values->is_in_string ? scan_string(values, text)
                                 : scan_byte(values, text.data[values->scanned]))
            return true;
    return false;
}

static struct bytes take(struct values *values, struct stream *stream, size_t size)
{
    struct bytes taken = bytes_at(stream_window(stream).data, size);
    for (size_t i = 0; i < size; i++)
        stream->line += taken.data[i] == '\n';
    stream_take(stream, size);
    values->scanned -= size;
    return taken;
}

static varve_status take_record(struct values *values, struct stream *stream, struct bytes *record,
                                varve_error *err)
{
    while (!scan(values, stream_window(stream))) {
        if (stream->ended && (values->depth > 0 || values->is_in_string))
            return refuse(stream, values->line,
                          "this record never ends; the input is cut off, or a quote or a bracket "
                          "is missing",
                          err);
        if (stream->ended)
            break;
        values->is_overlong |= values->scanned > MAX_DOCUMENT_BYTES;
        if (values->is_overlong)
            take(values, stream, stream_window(stream).size);
        TRY(stream_read_more(stream, err));
    }
    values->is_within = false;
    *record = take(values, stream, values->scanned);
    return VARVE_OK;
}

varve_status values_next(struct values *values, struct stream *stream, struct bytes *record,
                         varve_error *err)
{
    *record = (struct bytes){0};
    while (!values->is_within) {
        struct bytes text = stream_window(stream);
        if (text.size > 0)
            TRY(step_between(values, stream, text.data[0], err));
        else if (!stream->ended)
            TRY(stream_read_more(stream, err));
        else if (values->place == OUTSIDE_ARRAY)
            return VARVE_OK;
        else
            return refuse(stream, stream->line + 1,
                          "the array is never closed; the input is cut off, so fetch it again",
                          err);
    }
    return take_record(values, stream, record, err);
}
