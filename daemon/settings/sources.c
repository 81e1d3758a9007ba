#include "daemon/settings/sources.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>

#include "io/base/buffer.h"
#include "io/base/cleanup.h"
#include "io/base/limits.h"
#include "io/file/ops.h"

#define BLANKS " \t\r"
#define COMMENT_MARKS "#;"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct settings_file {
    struct settings *settings;
    unsigned line;
    /* Where each setting was given; 0 if it has not been. */
    unsigned lines[SETTING_COUNT];
};

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t size = strlen(text); size > 0 && strchr(BLANKS, text[size - 1]); size--)
        text[size - 1] = '\0';
    return text;
}

/* Letter case, underscores and a flag's dashes do not matter. */
static varve_status find_setting(char *name, enum setting_id *id, varve_error *err)
{
    struct quoted as_given = quote(bytes_of(name));
    name += strspn(name, "-");
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    SCOPED(buffer) known = {0};
    for (*id = 0; *id < SETTING_COUNT; ++*id) {
        if (strcmp(name, setting_name(*id)) == 0)
            return VARVE_OK;
        buffer_printf(&known, "%s%s", *id > 0 ? ", " : "", setting_name(*id));
    }
    struct bytes list = buffer_contents(&known);
    return fail(err, VARVE_INVALID, "%s is not a setting; those are %.*s", as_given.text,
                (int)list.size, (const char *)list.data);
}

/* Takes off its quotes, and any comment after it. */
static varve_status bare_value(char **value, varve_error *err)
{
    char *text = trim(*value);
    if (*text != '"' && *text != '\'') {
        for (char *at = strpbrk(text, COMMENT_MARKS); at; at = strpbrk(at + 1, COMMENT_MARKS))
            if (at == text || strchr(BLANKS, at[-1]))
                *at = '\0';
        *value = trim(text);
        return VARVE_OK;
    }
    char *closing = strchr(text + 1, *text);
    const char *rest = closing ? trim(closing + 1) : NULL;
    if (!rest || (*rest && !strchr(COMMENT_MARKS, *rest)))
        return fail(err, VARVE_INVALID,
                    "a value that begins with a quotation mark must end with one");
    *closing = '\0';
    *value = text + 1;
    return VARVE_OK;
}

static varve_status read_line(struct settings_file *file, char *line, varve_error *err)
{
    if (!*line || strchr(COMMENT_MARKS, *line))
        return VARVE_OK;
    char *value = strchr(line, '=');
    if (!value)
        return fail(err, VARVE_INVALID, "expected NAME = VALUE, found %s", QUOTED(bytes_of(line)));
    *value++ = '\0';
    enum setting_id id = 0;
    TRY(find_setting(trim(line), &id, err));
    TRY(bare_value(&value, err));
    if (file->lines[id] > 0)
        return fail(err, VARVE_INVALID, "%s is set on line %u already", setting_name(id),
                    file->lines[id]);
    file->lines[id] = file->line;
    /* It could be meant from the file's directory, or from the daemon's. */
    if (id == SETTING_ROOT && *value != '/')
        return fail(err, VARVE_INVALID, "root takes a path that begins with /, not %s",
                    QUOTED(bytes_of(value)));
    return settings_set(file->settings, id, value, err);
}

/* The event loop reads it, so a pipe in its place must not make that wait. */
static varve_status read_text(const char *path, char *text, varve_error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = fd >= 0 ? file_read_up_to(fd, text, MAX_SETTINGS_FILE_BYTES + 1, 0) : -errno;
    if (size < 0)
        return fail_system(err, (int)-size, "%s: cannot read", path);
    if ((size_t)size > MAX_SETTINGS_FILE_BYTES)
        return fail(err, VARVE_LIMIT, "%s: longer than the limit of %zu MiB", path,
                    MAX_SETTINGS_FILE_BYTES / MIB);
    if (memchr(text, '\0', (size_t)size))
        return fail(err, VARVE_INVALID, "%s: it holds a NUL byte; save it as UTF-8 text", path);
    text[size] = '\0';
    return VARVE_OK;
}

static varve_status read_file(struct settings *settings, const char *path, varve_error *err)
{
    AUTO_FREE char *text = malloc(MAX_SETTINGS_FILE_BYTES + 1);
    if (!text)
        return fail_memory(err);
    TRY(read_text(path, text, err));
    bool has_mark = bytes_start_with(bytes_of(text), bytes_of(BYTE_ORDER_MARK));
    char *rest = text + (has_mark ? strlen(BYTE_ORDER_MARK) : 0);
    for (struct settings_file file = {.settings = settings, .line = 1}; rest; file.line++) {
        varve_error cause;
        char *line = trim(strsep(&rest, "\n"));
        /* Otherwise a first comment would swallow the whole file. */
        if (strchr(line, '\r'))
            return fail(err, VARVE_INVALID, "%s:%u: lines end with LF or CRLF, not with CR alone",
                        path, file.line);
        if (read_line(&file, line, &cause) != VARVE_OK)
            return fail(err, VARVE_INVALID, "%s:%u: %s", path, file.line, cause.message);
    }
    return VARVE_OK;
}

varve_status settings_load(struct settings *settings, const struct settings_sources *sources,
                           varve_error *err)
{
    settings_set_defaults(settings);
    if (sources->file)
        TRY(read_file(settings, sources->file, err));
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        varve_error cause;
        if (sources->flags[id] &&
            settings_set(settings, id, sources->flags[id], &cause) != VARVE_OK)
            return fail(err, VARVE_INVALID, "--%s", cause.message);
    }
    return VARVE_OK;
}
