/* Starts a private daemon, with one end of a socket pair as its standard input. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>

#include "ipc/client/link.h"

#define DAEMON_NAME "varved"

/* Returns an errno value. */
static int spawn(struct link *link, const char *program, int socket)
{
    const char *arguments[] = {DAEMON_NAME, "--root",   link_root(link),
                               "--private", link->name, NULL};
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    /* A pipe that the host forgot to mark must not stay open for as long as the daemon lives. */
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (!error)
        error = posix_spawnp(&link->private_daemon, program, &actions, NULL,
                             (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static int spawn_from_usual_places(struct link *link, int socket)
{
    char beside[PATH_MAX + sizeof DAEMON_NAME] = "";
    char *slash =
        readlink("/proc/self/exe", beside, PATH_MAX - 1) > 0 ? strrchr(beside, '/') : NULL;
    if (slash)
        memcpy(slash + 1, DAEMON_NAME, sizeof DAEMON_NAME);
    const char *const programs[] = {beside, DAEMON_NAME, VARVE_INSTALLED_DAEMON};
    int error = ENOENT;
    for (size_t i = 0; i < COUNT_OF(programs) && (error == ENOENT || error == EACCES); i++)
        error = spawn(link, programs[i], socket);
    return error;
}

varve_status link_spawn(struct link *link, varve_error *err)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return fail_system(err, errno, "cannot make a socket for a private daemon");
    AUTO_CLOSE int ours = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    const char *program = link->options.daemon_path;
    int error = program ? spawn(link, program, theirs) : spawn_from_usual_places(link, theirs);
    if (error) {
        char cause[128];
        link->private_daemon = 0;
        return fail(err, VARVE_UNAVAILABLE, "%s: no daemon answers, and %s cannot be started: %s",
                    link->path, program ? program : DAEMON_NAME,
                    strerror_r(error, cause, sizeof cause));
    }
    link->wire.fd = take_descriptor(&ours);
    return VARVE_OK;
}
