#include "tools/cli/schema_file.h"

#include "io/base/limits.h"
#include "tools/input/sniff.h"

static varve_status read_schema(struct lines *lines, struct buffer *schema, varve_error *err)
{
    for (;;) {
        struct bytes line;
        TRY(lines_next(lines, &line, err));
        if (!line.data)
            return buffer_check(schema, err);
        if (lines->stream.line == 1)
            TRY(sniff_text(lines->stream.name, line, err));
        if (lines->is_overlong || schema->size + line.size > MAX_DOCUMENT_BYTES)
            return fail(err, VARVE_LIMIT, "%s: larger than the limit of %zu MiB for a schema",
                        lines->stream.name, MAX_DOCUMENT_BYTES / MIB);
        buffer_bytes(schema, line);
        buffer_u8(schema, '\n');
    }
}

varve_status schema_file_read(struct schema_file *file, const char *path, varve_error *err)
{
    TRY(lines_open(&file->lines, path, err));
    return read_schema(&file->lines, &file->text, err);
}

varve_status schema_file_send(const struct schema_file *file, varve_client *client,
                              schema_call *call, uint64_t *generation, varve_error *err)
{
    struct bytes text = buffer_contents(&file->text);
    varve_status status = call(client, (const char *)text.data, text.size, generation, err);
    if (status == VARVE_INVALID || status == VARVE_LIMIT)
        return fail(err, status, "%s: %s", file->lines.stream.name, err->message);
    return status;
}

void schema_file_clear(struct schema_file *file)
{
    lines_clear(&file->lines);
    buffer_clear(&file->text);
}
