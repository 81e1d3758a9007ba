#include "daemon/methods/methods.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>

#define PROGRESS_EVERY_US (100 * US_PER_MS)

const struct json_rule no_rules[] = {{0}};
const struct json_rule index_rules[] = {{"index", JSON_STRING, true}, {0}};

static bool is_owner(const struct connection *connection, const struct stat *index)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection->wire.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == index->st_uid);
}

/* A socket that was passed may lie elsewhere, and is then taken to have the root's group. */
static bool has_group_of_searchers(int root_fd, const struct stat *index)
{
    struct stat socket;
    return (fstatat(root_fd, SEARCH_SOCKET_FILE, &socket, 0) == 0 ||
            fstat(root_fd, &socket) == 0) &&
           socket.st_gid == index->st_gid;
}

/* An index that was given a narrower mode or a group of its own must not leak through the socket.
 */
bool call_may_read(const struct connection *connection, const char *name)
{
    int root_fd = connection->catalog->root.directory.fd;
    struct stat index;
    if (!connection->only_reads || fstatat(root_fd, name, &index, 0) < 0)
        return true;
    mode_t needed = has_group_of_searchers(root_fd, &index) ? S_IRGRP | S_IXGRP : S_IROTH | S_IXOTH;
    return (index.st_mode & needed) == needed || is_owner(connection, &index);
}

varve_status call_get_index(struct connection *connection, struct served_index **index,
                            varve_error *err)
{
    TRY(index_get(connection->catalog, json_member_text(connection->parameters, "index"), index,
                  err));
    if (call_may_read(connection, index_name(*index)))
        return VARVE_OK;
    return fail(err, VARVE_DENIED,
                "%s: its directory is closed to the group of " SEARCH_SOCKET_FILE,
                index_path_of(&connection->catalog->root, index_name(*index)).text);
}

varve_status call_get_index_to_change(struct connection *connection, struct served_index **index,
                                      varve_error *err)
{
    if (connection->index)
        return fail(err, VARVE_INVALID, "commit or abort the open transaction first");
    return call_get_index(connection, index, err);
}

varve_status call_read_number(const struct connection *connection, const char *name, uint64_t least,
                              uint64_t most, uint64_t *number, varve_error *err)
{
    const struct json *given = json_member(connection->parameters, name);
    if (!given || (json_to_u64(given, most, number) && *number >= least))
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "\"%s\" is a whole number, at least %" PRIu64, name, least);
}

void reporter_send(struct reporter *reporter, uint64_t job, uint64_t done_bytes,
                   uint64_t total_bytes)
{
    /* The first report may come before the total is known, and must not hold back the second. */
    if (monotonic_us() < reporter->next_us)
        return;
    reporter->next_us = total_bytes > 0 ? monotonic_us() + PROGRESS_EVERY_US : 0;
    SCOPED(buffer) members = {0};
    buffer_text(&members, "\"progress\":{");
    json_write_number_member(&members, "done_bytes", done_bytes);
    json_write_number_member(&members, "total_bytes", total_bytes);
    if (job != 0)
        json_write_number_member(&members, "job", job);
    buffer_u8(&members, '}');
    connection_send_interim(reporter->connection, &members);
}
