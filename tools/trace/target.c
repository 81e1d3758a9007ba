/* The daemon's pid comes with its reply to a call, from the kernel. SO_PEERCRED would name systemd,
 * which made the socket, and the pid in a status is wrong outside the daemon's PID namespace. */
#include "tools/trace/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#include "io/file/directory.h"
#include "ipc/varlink/wire.h"

#define ANSWER_SECONDS 10

static const char call[] = "{\"method\":\"org.varlink.service.GetInfo\"}";

static varve_status connect_to(const char *root, int *connection, varve_error *err)
{
    AUTO_CLOSE int directory = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = socket_address(directory, root, SOCKET_FILE);
    struct timeval patience = {.tv_sec = ANSWER_SECONDS};
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
        connect(fd, (struct sockaddr *)&address, sizeof address) == 0) {
        *connection = take_descriptor(&fd);
        return VARVE_OK;
    }
    if (errno == ENOENT || errno == ECONNREFUSED)
        return fail(err, VARVE_UNAVAILABLE,
                    "%s/%s: no daemon answers; start one, or name a private one with --pid", root,
                    SOCKET_FILE);
    return fail_system(err, errno, "%s/%s: cannot connect", root, SOCKET_FILE);
}

static varve_status ask_for_pid(const char *root, pid_t *pid, varve_error *err)
{
    AUTO_CLOSE int fd = -1;
    TRY(connect_to(root, &fd, err));
    char reply[4096];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
    struct msghdr message = {
        .msg_iov = &(struct iovec){reply, sizeof reply},
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof control,
    };
    bool answered = send(fd, call, sizeof call, MSG_NOSIGNAL) > 0 && recvmsg(fd, &message, 0) > 0;
    const struct cmsghdr *header = answered ? CMSG_FIRSTHDR(&message) : NULL;
    if (!header)
        return fail(err, VARVE_UNAVAILABLE, "%s/%s: the daemon does not answer; name it with --pid",
                    root, SOCKET_FILE);
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(header), sizeof sender);
    *pid = sender.pid;
    if (*pid == 0)
        return fail(err, VARVE_UNAVAILABLE,
                    "%s: the daemon is outside this PID namespace; trace it from the host", root);
    return VARVE_OK;
}

static varve_status find_by_path(struct target *target, const char *path, varve_error *err)
{
    char root[PATH_MAX];
    SCOPED(directory) directory = DIRECTORY_CLOSED;
    if (!realpath(path, root))
        return fail_system(err, errno, "%s: cannot open", path);
    TRY(directory_open(&directory, AT_FDCWD, root, path, err));
    if (directory_check_is_index(&directory, NULL) == VARVE_OK) {
        char *slash = strrchr(root, '/');
        if (target->index[0] && strcmp(target->index, slash + 1) != 0)
            return fail(err, VARVE_INVALID, "%s is an index, and --index names another", path);
        snprintf(target->index, sizeof target->index, "%s", slash + 1);
        slash[slash == root] = '\0';
    }
    return ask_for_pid(root, &target->pid, err);
}

varve_status target_find(struct target *target, const struct arguments *arguments, varve_error *err)
{
    *target = (struct target){.pid = arguments->pid, .exit_fd = -1};
    if (arguments->index)
        snprintf(target->index, sizeof target->index, "%s", arguments->index);
    if (arguments->path)
        TRY(find_by_path(target, arguments->path, err));
    target->exit_fd = pidfd_open(target->pid, 0);
    if (target->exit_fd < 0)
        return fail_system(err, errno, "pid %d", target->pid);
    return VARVE_OK;
}

void target_clear(struct target *target)
{
    close_descriptor(&target->exit_fd);
}
