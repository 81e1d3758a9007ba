#include "daemon/server/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "ipc/varlink/wire.h"

#define ROOT_LOCK_FILE ".varved.lock"
#define NEW_SOCKET_FILE ".varved.sock"
#define SOCKET_UMASK 0117
/* The FileDescriptorName of a socket that only reads. */
#define SEARCH_SOCKET_LABEL "search"

/* Returns a negative errno. Only root may give it to the directory's owner; for anyone else it
 * stays their own. */
static int give_away(const struct directory *root, gid_t group)
{
    struct stat info;
    if (fstat(root->fd, &info) < 0)
        return -errno;
    gid_t wanted = group == GROUP_OF_ROOT ? info.st_gid : group;
    if (fchownat(root->fd, NEW_SOCKET_FILE, info.st_uid, wanted, AT_SYMLINK_NOFOLLOW) == 0 ||
        fchownat(root->fd, NEW_SOCKET_FILE, (uid_t)-1, wanted, AT_SYMLINK_NOFOLLOW) == 0)
        return 0;
    return group == GROUP_OF_ROOT && (errno == EPERM || errno == EINVAL) ? 0 : -errno;
}

/* It listens only once it has its group, and gets its name only once it is listening. */
static varve_status make_socket(struct listeners *listeners, const char *name, gid_t group,
                                varve_error *err)
{
    const struct volume *root = listeners->root;
    int directory = root->directory.fd;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = socket_address(directory, root->directory.path, NEW_SOCKET_FILE);
    unlinkat(directory, NEW_SOCKET_FILE, 0);
    mode_t before = umask(SOCKET_UMASK);
    int result = fd < 0 ? fd : bind(fd, (struct sockaddr *)&address, sizeof address);
    umask(before);
    TRY(volume_check(root, result < 0 ? -errno : 0, "listen", name, err));
    TRY(volume_check(root, give_away(&root->directory, group),
                     "give it to write-group, which the daemon's user must be in", name, err));
    if (listen(fd, SOMAXCONN) < 0 || renameat(directory, NEW_SOCKET_FILE, directory, name) < 0)
        return volume_check(root, -errno, "listen", name, err);
    listeners->items[listeners->count++] =
        (struct listener){.fd = take_descriptor(&fd),
                          .only_reads = strcmp(name, SEARCH_SOCKET_FILE) == 0,
                          .own_name = name};
    return VARVE_OK;
}

/* The path of an abstract socket is empty. */
static struct sockaddr_un address_of(int fd)
{
    struct sockaddr_un address = {0};
    socklen_t size = sizeof address - 1;
    getsockname(fd, (struct sockaddr *)&address, &size);
    return address;
}

static bool is_search_socket(int fd, const char *label)
{
    return strcmp(label, SEARCH_SOCKET_LABEL) == 0 ||
           strcmp(basename(address_of(fd).sun_path), SEARCH_SOCKET_FILE) == 0;
}

static varve_status take_socket(struct listeners *listeners, int fd, const char *label,
                                varve_error *err)
{
    /* A file's permissions are all that guards it, so no other kind of socket will do. */
    if (sd_is_socket_unix(fd, SOCK_STREAM, true, NULL, 0) <= 0 || !*address_of(fd).sun_path ||
        fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        return fail(err, VARVE_INVALID,
                    "the passed descriptor %d is not a listening Unix stream socket in the file "
                    "system; use ListenStream= with a path, and Accept=no",
                    fd);
    if (listeners->count == MOST_LISTENERS)
        return fail(err, VARVE_LIMIT, "more than %d sockets were passed", MOST_LISTENERS);
    listeners->items[listeners->count++] =
        (struct listener){.fd = fd, .only_reads = is_search_socket(fd, label)};
    return VARVE_OK;
}

static varve_status take_passed_sockets(struct listeners *listeners, varve_error *err)
{
    AUTO_FREE char **labels = NULL;
    int count = sd_listen_fds_with_names(false, &labels);
    varve_status status =
        count < 0 ? fail_system(err, -count, "cannot take the sockets that were passed") : VARVE_OK;
    for (int i = 0; i < count; i++) {
        if (status == VARVE_OK)
            status = take_socket(listeners, SD_LISTEN_FDS_START + i, labels[i], err);
        free(labels[i]);
    }
    return status;
}

/* A service manager listens even while its daemon is stopped, and must keep its socket. */
static varve_status refuse_to_displace(const struct directory *root, varve_error *err)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = socket_address(root->fd, root->path, SOCKET_FILE);
    if (!directory_has(root, MANAGED_FILE) ||
        connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return VARVE_OK;
    return fail(err, VARVE_BUSY, "%s: the service is listening there; stop varved.socket first",
                root->path);
}

varve_status listeners_open(struct listeners *listeners, const struct volume *root,
                            gid_t write_group, varve_error *err)
{
    *listeners = LISTENERS_CLOSED;
    listeners->root = root;
    TRY(take_passed_sockets(listeners, err));
    if (listeners->count == 0)
        TRY(refuse_to_displace(&root->directory, err));
    TRY(volume_lock(root, ROOT_LOCK_FILE, &listeners->lock_fd, err));
    if (listeners->count > 0)
        return VARVE_OK;
    TRY(make_socket(listeners, SEARCH_SOCKET_FILE, GROUP_OF_ROOT, err));
    return make_socket(listeners, SOCKET_FILE, write_group, err);
}

void listeners_stop(struct listeners *listeners)
{
    for (; listeners->count > 0; listeners->count--) {
        struct listener *listener = &listeners->items[listeners->count - 1];
        if (listener->own_name)
            unlinkat(listeners->root->directory.fd, listener->own_name, 0);
        close_descriptor(&listener->fd);
    }
}

void listeners_clear(struct listeners *listeners)
{
    listeners_stop(listeners);
    close_descriptor(&listeners->lock_fd);
}
