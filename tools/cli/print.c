#include "tools/cli/print.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "io/base/printable.h"
#include "io/json/write.h"
#include "ipc/varlink/wire.h"
#include "tools/cli/meter.h"

/* A path, and a library's message about it. */
#define MESSAGE_BYTES (PATH_MAX + sizeof(varve_error))

static varve_status fail_to_write(varve_error *err)
{
    return fail_system(err, errno, "cannot write to standard output");
}

static varve_status print_bytes(struct bytes bytes, varve_error *err)
{
    if (fwrite(bytes.data, 1, bytes.size, stdout) != bytes.size)
        return fail_to_write(err);
    return VARVE_OK;
}

varve_status print_buffer(const struct buffer *out, varve_error *err)
{
    TRY(buffer_check(out, err));
    meter_erase();
    TRY(print_bytes(buffer_contents(out), err));
    return print_flush(err);
}

varve_status print_line(struct bytes line, varve_error *err)
{
    TRY(print_bytes(line, err));
    return print_bytes(bytes_of("\n"), err);
}

varve_status print_flush(varve_error *err)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail_to_write(err);
    return VARVE_OK;
}

/* The name of the socket's error, for a status that has one of its own. */
static const char *code_of(varve_status status)
{
    switch (status) {
    case VARVE_REJECTED:
        return "Rejected";
    case VARVE_UNAVAILABLE:
        return "Unavailable";
    case VARVE_DROPPED:
        return "Dropped";
    default:
        return error_name_of(status) + strlen("io.varve.");
    }
}

void write_error_members(struct buffer *out, const varve_error *failure)
{
    json_write_text_member(out, "error", failure->message);
    json_write_text_member(out, "code", code_of(failure->status));
}

varve_status print_json_error(const varve_error *failure, varve_error *err)
{
    SCOPED(buffer) out = {0};
    buffer_text(&out, "{");
    write_error_members(&out, failure);
    buffer_text(&out, "}\n");
    return print_buffer(&out, err);
}

void write_path_member(struct buffer *out, const char *name, const char *path)
{
    SCOPED(buffer) safe = {0};
    printable_append(&safe, bytes_of(path));
    out->failed |= safe.failed;
    json_write_name(out, bytes_of(name));
    json_write_string(out, buffer_contents(&safe));
}

void print_message(const char *format, ...)
{
    char raw[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    char safe[MESSAGE_BYTES];
    printable_copy(safe, sizeof safe, bytes_of(raw));
    meter_erase();
    fprintf(stderr, "%s\n", safe);
}
