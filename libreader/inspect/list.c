#include "libreader/inspect/list.h"
#include "io/base/denial.h"

#include <errno.h>
#include <fcntl.h>
#include <varve/reader.h>

/* Names that begin with a dot are indexes on their way in or out. */
static bool is_index(int root, const char *name)
{
    SCOPED(directory) directory = DIRECTORY_CLOSED;
    return name[0] != '.' && directory_open(&directory, root, name, name, NULL) == VARVE_OK &&
           directory_check_is_index(&directory, NULL) == VARVE_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

varve_status list_indexes(int root, const char *path, struct buffer *names, varve_error *err)
{
    SCOPED(buffer) all = {0};
    SCOPED(buffer) found = {0};
    TRY(directory_names(root, path, &all, err));
    EACH_NAME (name, &all)
        if (is_index(root, name))
            BUFFER_PUSH(&found, name);
    TRY(buffer_check(&found, err));
    buffer_sort(&found, sizeof(const char *), compare_names);
    for (size_t i = 0; i < BUFFER_COUNT(&found, const char *); i++) {
        const char *name = BUFFER_ITEMS(&found, const char *)[i];
        buffer_append(names, name, strlen(name) + 1);
    }
    return buffer_check(names, err);
}

varve_status varve_list(const char *root, void (*visit)(void *context, const char *name),
                        void *context, varve_error *err)
{
    AUTO_CLOSE int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return explain_denial(fail_system(err, errno, "%s: cannot open", root), root, S_IRGRP, err);
    SCOPED(buffer) names = {0};
    TRY(list_indexes(fd, root, &names, err));
    EACH_NAME (name, &names)
        visit(context, name);
    return VARVE_OK;
}
