#include "ipc/varlink/wire.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "io/base/limits.h"

#define SMALLEST_READ_BYTES (16 * KIB)

static varve_status await(int fd, short event, int timeout_ms, varve_error *err)
{
    struct pollfd wanted = {fd, event, 0};
    if (poll(&wanted, 1, timeout_ms) == 0)
        return fail(err, VARVE_TIMEOUT, "the other end of the socket is silent");
    return VARVE_OK;
}

static varve_status fail_closed(varve_error *err)
{
    return fail(err, VARVE_UNAVAILABLE, "the connection has closed");
}

static varve_status check_length(const struct wire *wire, size_t size, varve_error *err)
{
    size_t most = wire->most_bytes > 0 ? wire->most_bytes : MAX_MESSAGE_BYTES;
    return size <= most ? VARVE_OK
                        : fail(err, VARVE_LIMIT, "a message is longer than the limit of %zu MiB",
                               most / MIB);
}

static varve_status read_more(struct wire *wire, int timeout_ms, varve_error *err)
{
    struct buffer *in = &wire->in;
    if (wire->start > 0)
        buffer_remove(in, 0, wire->start);
    wire->scanned -= wire->start;
    wire->start = 0;
    TRY(check_length(wire, in->size, err));
    uint8_t *room = buffer_reserve(in, SMALLEST_READ_BYTES);
    if (!room)
        return fail_memory(err);
    if (timeout_ms != WAIT_FOR_EVER)
        TRY(await(wire->fd, POLLIN, timeout_ms, err));
    ssize_t size = recv(wire->fd, room, in->capacity - in->size,
                        timeout_ms == WAIT_FOR_EVER ? 0 : MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN))
        return fail_closed(err);
    in->size += (size_t)GREATER(size, 0);
    return VARVE_OK;
}

varve_status wire_receive(struct wire *wire, int timeout_ms, struct bytes *message,
                          varve_error *err)
{
    for (;;) {
        struct bytes in = buffer_contents(&wire->in);
        const uint8_t *end = memchr(in.data + wire->scanned, 0, in.size - wire->scanned);
        wire->scanned = end ? (size_t)(end - in.data) + 1 : in.size;
        if (end) {
            *message = bytes_at(in.data + wire->start, wire->scanned - 1 - wire->start);
            wire->start = wire->scanned;
            return check_length(wire, message->size, err);
        }
        TRY(read_more(wire, timeout_ms, err));
    }
}

/* A client sends its next batch before it has read the reply to the last. If that reply is long,
 * the daemon is waiting for room too, so one of them must go on reading. */
static varve_status await_room_reading(struct wire *wire, varve_error *err)
{
    struct pollfd wanted = {wire->fd, POLLOUT | POLLIN, 0};
    bool has_input = poll(&wanted, 1, WAIT_FOR_EVER) > 0 && (wanted.revents & POLLIN);
    return has_input ? read_more(wire, WAIT_FOR_EVER, err) : VARVE_OK;
}

varve_status wire_send(struct wire *wire, struct buffer *message, int timeout_ms, varve_error *err)
{
    buffer_u8(message, '\0');
    TRY(buffer_check(message, err));
    struct bytes rest = buffer_contents(message);
    /* The NUL is taken off again, so that the same message can go to another connection. */
    message->size--;
    while (rest.size > 0) {
        ssize_t sent = send(wire->fd, rest.data, rest.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            rest = bytes_from(rest, (size_t)sent);
        else if (errno == EAGAIN)
            TRY(timeout_ms == WAIT_FOR_EVER ? await_room_reading(wire, err)
                                            : await(wire->fd, POLLOUT, timeout_ms, err));
        else if (errno != EINTR)
            return fail_closed(err);
    }
    return VARVE_OK;
}

void wire_trim(struct wire *wire)
{
    struct bytes unread = bytes_from(buffer_contents(&wire->in), wire->start);
    /* Copying costs no more than it gives back. */
    if (unread.size > wire->in.capacity / 4)
        return;
    struct buffer kept = {0};
    if (unread.size > 0)
        buffer_bytes(&kept, unread);
    if (kept.failed)
        return;
    buffer_clear(&wire->in);
    *wire = (struct wire){.fd = wire->fd,
                          .most_bytes = wire->most_bytes,
                          .in = kept,
                          .scanned = wire->scanned - wire->start};
}

void wire_clear(struct wire *wire)
{
    close_descriptor(&wire->fd);
    buffer_clear(&wire->in);
    *wire = WIRE_CLOSED;
}

struct sockaddr_un socket_address(int directory, const char *directory_path, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof address.sun_path;
    if ((size_t)snprintf(address.sun_path, room, "%s/%s", directory_path, name) >= room)
        snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", directory, name);
    return address;
}

static const char *const error_names[] = {
    [VARVE_INVALID] = "io.varve.Invalid",
    [VARVE_BAD_QUERY] = "io.varve.BadQuery",
    [VARVE_LIMIT] = "io.varve.Limit",
    [VARVE_NOT_FOUND] = "io.varve.NotFound",
    [VARVE_EXISTS] = "io.varve.Exists",
    [VARVE_CORRUPT] = "io.varve.Corrupt",
    [VARVE_TOO_NEW] = "io.varve.TooNew",
    [VARVE_IO] = "io.varve.Io",
    [VARVE_NO_SPACE] = "io.varve.NoSpace",
    [VARVE_NO_MEMORY] = "io.varve.NoMemory",
    [VARVE_DENIED] = "io.varve.Denied",
    [VARVE_BUSY] = "io.varve.Busy",
    [VARVE_TIMEOUT] = "io.varve.Timeout",
    [VARVE_CANCELLED] = "io.varve.Cancelled",
    [VARVE_UNKNOWN_OUTCOME] = "io.varve.UnknownOutcome",
};

const char *error_name_of(varve_status status)
{
    if (status == VARVE_DROPPED)
        return error_names[VARVE_NOT_FOUND];
    bool has_name = status < COUNT_OF(error_names) && error_names[status];
    return error_names[has_name ? status : VARVE_IO];
}

varve_status error_status_of(struct bytes name)
{
    for (size_t status = 0; status < COUNT_OF(error_names); status++)
        if (error_names[status] && bytes_are(name, error_names[status]))
            return (varve_status)status;
    /* The first is such as an older daemon's MethodNotFound. A later daemon's own error need not be
     * the caller's fault. */
    return bytes_start_with(name, bytes_of("org.varlink.service.")) ? VARVE_INVALID : VARVE_IO;
}
