#include "ipc/client/link.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistr.h>

#include "io/base/clock.h"
#include "io/base/denial.h"
#include "io/base/options.h"
#include "io/json/write.h"
#include <poll.h>
#include <sys/pidfd.h>

#define FIRST_RETRY_US 1000
#define LONGEST_RETRY_US (50 * US_PER_MS)
/* A wait shorter than this is not worth a message. */
#define QUIET_WAIT_US (500 * US_PER_MS)

#define SAY_FINISHING_AFTER_MS 1000

/* An index reached through a symbolic link is served by the daemon of the root that it lies in. */
static char *absolute_path(const char *path)
{
    char *absolute = realpath(path, NULL);
    if (absolute || path[0] == '/')
        return absolute ? absolute : strdup(path);
    AUTO_FREE char *here = getcwd(NULL, 0);
    return here && asprintf(&absolute, "%s/%s", here, path) >= 0 ? absolute : NULL;
}

varve_status link_open(struct link *link, const char *path, const varve_client_options *options,
                       varve_error *err)
{
    *link = (struct link){.wire = WIRE_CLOSED};
    TRY(options_copy(&link->options, sizeof link->options, options, err));
    const char *daemon_path = link->options.daemon_path;
    link->options.daemon_path = daemon_path ? strdup(daemon_path) : NULL;
    link->path = strdup(path);
    link->root = absolute_path(path);
    link->parser = json_parser_new(0);
    if (!link->path || !link->root || !link->parser || (daemon_path && !link->options.daemon_path))
        return fail_system(err, errno, "%s: cannot open", path);
    for (size_t size = strlen(link->root); size > 1 && link->root[size - 1] == '/'; size--)
        link->root[size - 1] = '\0';
    char *slash = strrchr(link->root, '/');
    link->name = slash + 1;
    if (!*path || !*link->name || link->name[0] == '.' ||
        u8_check((const uint8_t *)link->name, strlen(link->name)))
        return fail(err, VARVE_INVALID,
                    "%s: an index is a directory whose name is UTF-8, with no leading dot",
                    QUOTED(bytes_of(path)));
    *slash = '\0';
    return VARVE_OK;
}

static bool exits_soon(pid_t daemon)
{
    AUTO_CLOSE int process = pidfd_open(daemon, 0);
    return process < 0 ||
           poll(&(struct pollfd){.fd = process, .events = POLLIN}, 1, SAY_FINISHING_AFTER_MS) != 0;
}

void link_disconnect(struct link *link)
{
    /* A forked child may hold a copy of the descriptor, so closing it is not enough. */
    if (link->wire.fd >= 0)
        shutdown(link->wire.fd, SHUT_RDWR);
    wire_clear(&link->wire);
    if (link->private_daemon > 0 && link->options.finishing && !exits_soon(link->private_daemon))
        link->options.finishing(link->options.context);
    while (link->private_daemon > 0 && waitpid(link->private_daemon, NULL, 0) < 0 && errno == EINTR)
        continue;
    link->private_daemon = 0;
}

void link_clear(struct link *link)
{
    link_disconnect(link);
    json_parser_free(link->parser);
    free((char *)link->options.daemon_path);
    free(link->path);
    free(link->root);
}

static varve_status fail_to_connect(const char *root, const char *name, int number,
                                    varve_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    if (number == ENOENT || number == ECONNREFUSED || number == ENOTDIR)
        return fail(err, VARVE_UNAVAILABLE, "%s: no daemon answers", path);
    return explain_denial(fail_system(err, number, "%s: cannot connect", path), path, S_IWGRP, err);
}

/* VARVE_UNAVAILABLE if no daemon is listening. */
static varve_status connect_to_public(struct link *link, const char *name, varve_error *err)
{
    const char *root = link_root(link);
    AUTO_CLOSE int directory = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = socket_address(directory, root, name);
    int result = -1;
    while (fd >= 0 && (result = connect(fd, (struct sockaddr *)&address, sizeof address)) < 0 &&
           errno == EINTR)
        continue;
    if (result < 0)
        return fail_to_connect(root, name, errno, err);
    link_disconnect(link);
    link->wire.fd = take_descriptor(&fd);
    return VARVE_OK;
}

static bool root_has(const struct link *link, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", link_root(link), name);
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* A private daemon that could not open its root would leave the outcome of the call in doubt. */
static varve_status check_root_is_open(const struct link *link, varve_error *err)
{
    const char *root = link_root(link);
    if (access(root, R_OK) == 0 || errno != EACCES)
        return VARVE_OK;
    return explain_denial(fail_system(err, errno, "%s: cannot open", root), root, S_IRGRP, err);
}

static varve_status connect_to_any(struct link *link, enum stakes stakes, varve_error *err)
{
    varve_status status = connect_to_public(link, SOCKET_FILE, err);
    if (status == VARVE_DENIED && stakes == ONLY_READS &&
        connect_to_public(link, SEARCH_SOCKET_FILE, NULL) == VARVE_OK)
        return VARVE_OK;
    if (status != VARVE_UNAVAILABLE || link->options.no_private_daemon)
        return status;
    if (root_has(link, MANAGED_FILE))
        return fail(err, VARVE_UNAVAILABLE,
                    "%s: the varved service for this root is down; start it, as with `sudo "
                    "systemctl start varved`",
                    link_root(link));
    if (stakes != MAY_CREATE && !root_has(link, link->name))
        return fail(err, VARVE_NOT_FOUND, "%s: no such index; `varve create` makes one",
                    link->path);
    TRY(check_root_is_open(link, err));
    return link_spawn(link, err);
}

void call_start(struct buffer *call, const char *method, const char *index, bool wants_more)
{
    buffer_reset(call);
    buffer_printf(call, "{\"method\":\"io.varve.%s\",%s\"parameters\":{", method,
                  wants_more ? "\"more\":true," : "");
    if (index)
        json_write_text_member(call, "index", index);
}

static varve_status lose_connection(struct link *link, enum stakes stakes, varve_error *err)
{
    link_disconnect(link);
    if (stakes == ONLY_READS || stakes == CHANGES_NOTHING)
        return fail(err, VARVE_UNAVAILABLE,
                    "%s: the daemon closed the connection; nothing was committed", link->path);
    return fail(
        err, VARVE_UNKNOWN_OUTCOME,
        "%s: the daemon closed the connection; the change either happened wholly or not at all",
        link->path);
}

varve_status link_send(struct link *link, struct buffer *call, varve_error *err)
{
    varve_status status = wire_send(&link->wire, call, WAIT_FOR_EVER, err);
    return status == VARVE_UNAVAILABLE ? lose_connection(link, CHANGES_NOTHING, err) : status;
}

static void report_progress(const struct link *link, const struct json *progress)
{
    if (json_member_u64(progress, "total_bytes") > 0 && link->options.progress)
        link->options.progress(link->options.context, json_member_u64(progress, "done_bytes"),
                               json_member_u64(progress, "total_bytes"));
}

varve_status link_receive(struct link *link, enum stakes stakes, const struct json **reply,
                          varve_error *err)
{
    const struct json *root = NULL;
    do {
        struct bytes message;
        if (wire_receive(&link->wire, WAIT_FOR_EVER, &message, NULL) != VARVE_OK ||
            json_parse(link->parser, message, &root, NULL) != VARVE_OK)
            return lose_connection(link, stakes, err);
        *reply = json_member(root, "parameters");
        report_progress(link, json_member(*reply, "progress"));
    } while (json_member_is_true(root, "continues"));

    struct bytes name = json_member_text(root, "error");
    if (name.size == 0)
        return VARVE_OK;
    struct bytes text = json_member(*reply, "message") ? json_member_text(*reply, "message") : name;
    varve_status status = error_status_of(name);
    return fail(err, status, "%.*s", (int)text.size, (const char *)text.data);
}

static varve_status call_once(struct link *link, struct buffer *call, enum stakes stakes,
                              const struct json **reply, varve_error *err)
{
    /* A daemon that has gone since the last call never saw this one, so it is safe to send anew. */
    if (link->wire.fd < 0 || link_send(link, call, NULL) != VARVE_OK) {
        link_disconnect(link);
        TRY(connect_to_any(link, stakes, err));
        TRY(link_send(link, call, err));
    }
    return link_receive(link, stakes, reply, err);
}

varve_status link_call(struct link *link, struct buffer *call, enum stakes stakes,
                       const struct json **reply, varve_error *err)
{
    TRY(buffer_check(call, err));
    uint64_t started_us = monotonic_us();
    bool has_said = false;
    for (uint64_t pause_us = FIRST_RETRY_US;; pause_us = LESSER(2 * pause_us, LONGEST_RETRY_US)) {
        varve_status status = call_once(link, call, stakes, reply, err);
        uint64_t waited_us = monotonic_us() - started_us;
        uint64_t limit_us = link->options.lock_timeout_ms * US_PER_MS;
        if (status != VARVE_BUSY || (limit_us > 0 && waited_us >= limit_us))
            return status;
        if (!has_said && waited_us >= QUIET_WAIT_US && link->options.waiting) {
            link->options.waiting(link->options.context);
            has_said = true;
        }
        usleep((useconds_t)pause_us);
        /* The holder may be a public daemon that has started meanwhile. */
        if (link->private_daemon > 0)
            connect_to_public(link, SOCKET_FILE, NULL);
    }
}
