#include "daemon/server/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "ipc/varlink/wire.h"

#define ROOT_LOCK_FILE ".varved.lock"
#define NEW_SOCKET_FILE ".varved.sock"
#define SOCKET_UMASK 0117

/* Returns a negative errno. The socket gets its name only once it is listening, so whoever sees the
 * file can connect. */
static int listen_in(const struct directory *root, int fd)
{
    unlinkat(root->fd, NEW_SOCKET_FILE, 0);
    struct sockaddr_un address = socket_address(root->fd, root->path, NEW_SOCKET_FILE);
    mode_t before = umask(SOCKET_UMASK);
    int result = bind(fd, (struct sockaddr *)&address, sizeof address);
    umask(before);
    struct stat info;
    if (result < 0 || listen(fd, SOMAXCONN) < 0 || fstat(root->fd, &info) < 0)
        return -errno;
    /* Only root may give it to the directory's owner; for anyone else it stays their own. */
    if (fchownat(root->fd, NEW_SOCKET_FILE, info.st_uid, info.st_gid, AT_SYMLINK_NOFOLLOW) < 0 &&
        errno != EPERM && errno != EINVAL)
        return -errno;
    return renameat(root->fd, NEW_SOCKET_FILE, root->fd, SOCKET_FILE) < 0 ? -errno : 0;
}

varve_status listener_open(struct listener *listener, const struct volume *root, varve_error *err)
{
    *listener = LISTENER_CLOSED;
    listener->root = root;
    TRY(volume_lock(root, ROOT_LOCK_FILE, &listener->lock_fd, err));
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    TRY(volume_check(root, fd < 0 ? -errno : listen_in(&root->directory, fd), "listen", SOCKET_FILE,
                     err));
    listener->fd = take_descriptor(&fd);
    return VARVE_OK;
}

void listener_stop(struct listener *listener)
{
    if (listener->fd >= 0)
        unlinkat(listener->root->directory.fd, SOCKET_FILE, 0);
    close_descriptor(&listener->fd);
}

void listener_clear(struct listener *listener)
{
    listener_stop(listener);
    close_descriptor(&listener->lock_fd);
}
