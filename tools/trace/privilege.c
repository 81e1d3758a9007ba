#include "tools/trace/privilege.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>

#include "io/base/buffer.h"

/* CAP_SYS_ADMIN includes CAP_BPF and CAP_PERFMON, which are not enough to attach on every kernel.
 */
static const struct {
    unsigned number;
    const char *text;
} needs[] = {
    {CAP_SYS_ADMIN, "CAP_SYS_ADMIN (to load and attach a BPF program)"},
    {CAP_SYS_PTRACE, "CAP_SYS_PTRACE (for another user's daemon)"},
};

static void write_lacking(struct buffer *out)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (!(sets[CAP_TO_INDEX(needs[i].number)].effective & CAP_TO_MASK(needs[i].number)))
            buffer_printf(out, "%s%s", out->size > 0 ? " and " : "", needs[i].text);
}

varve_status fail_to_trace(varve_error *err, int number, const char *what)
{
    if (number != EPERM && number != EACCES)
        return fail_system(err, number, "cannot %s", what);
    SCOPED(buffer) lacking = {0};
    write_lacking(&lacking);
    if (lacking.size > 0)
        return fail(err, VARVE_DENIED, "not permitted to %s: run as root, or with %.*s", what,
                    (int)lacking.size, (const char *)lacking.data);
    return fail(err, VARVE_DENIED,
                "not permitted to %s, even with CAP_SYS_ADMIN: a user namespace, a seccomp filter "
                "or kernel lockdown forbids it; run as root on the host",
                what);
}
