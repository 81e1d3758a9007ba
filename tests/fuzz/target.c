#include "tests/fuzz/target.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "io/base/clock.h"

#define FIXED_SECONDS 1700000000
/* A reply wraps a document more deeply than a call does. */
#define REPLY_WRAPPING 8

const struct target *const targets[] = {
    &segment_target, &layers_target,    &journal_target, &query_target,
    &request_target, &documents_target, &varlink_target, NULL,
};

const struct target *target_named(const char *name)
{
    for (const struct target *const *target = targets; *target; target++)
        if (strcmp((*target)->name, name) == 0)
            return *target;
    report_finding(__FILE__, __LINE__, "there is no target \"%s\"", name);
}

void report_finding(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "FINDING: %s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void insist_on_json(struct bytes text)
{
    static struct json_parser *parser;
    if (!parser)
        parser = json_parser_new(REPLY_WRAPPING);
    varve_error error;
    INSIST(json_validate(parser, text, &error) == VARVE_OK, "%s in %.*s", error.message,
           (int)text.size, text.data);
}

void write_json(struct buffer *out, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    INSIST(size >= 0, "out of memory");
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    buffer_text(out, text);
}

struct bytes take_until(struct bytes *rest, uint8_t separator)
{
    const uint8_t *end = memchr(rest->data, separator, rest->size);
    struct bytes first = bytes_at(rest->data, end ? (size_t)(end - rest->data) : rest->size);
    *rest = bytes_from(*rest, first.size + (end != NULL));
    return first;
}

void read_file(int directory, const char *name, struct buffer *out)
{
    AUTO_CLOSE int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
    struct stat info;
    INSIST(fd >= 0 && fstat(fd, &info) == 0, "%s: cannot open", name);
    uint8_t *room = buffer_reserve(out, (size_t)info.st_size);
    INSIST(room && read(fd, room, (size_t)info.st_size) == info.st_size, "%s: cannot read", name);
    out->size += (size_t)info.st_size;
}

void write_file(int directory, const char *name, struct bytes contents, size_t size)
{
    AUTO_CLOSE int fd = openat(directory, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    INSIST(fd >= 0 && write(fd, contents.data, contents.size) == (ssize_t)contents.size &&
               ftruncate(fd, (off_t)size) == 0,
           "%s: cannot write", name);
}

static uint64_t identities;
static bool is_clock_stopped;

void stop_wall_clock(bool is_stopped)
{
    is_clock_stopped = is_stopped;
}

void restart_identities(void)
{
    identities = 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names.
ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);
int __real_clock_gettime(clockid_t clock, struct timespec *now);

ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags)
{
    (void)flags;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_next(&identities);
    return (ssize_t)size;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_REALTIME || !is_clock_stopped)
        return __real_clock_gettime(clock, now);
    *now = (struct timespec){.tv_sec = FIXED_SECONDS};
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier)
