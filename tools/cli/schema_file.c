#include "tools/cli/schema_file.h"

varve_status schema_file_read(struct schema_file *file, const char *path, varve_error *err)
{
    TRY(lines_open(&file->lines, path, err));
    return lines_read_all(&file->lines, "a schema", &file->text, err);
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
