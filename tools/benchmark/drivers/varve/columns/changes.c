#include "tools/benchmark/drivers/varve/columns/changes.h"

#include <stdio.h>

#include "tools/benchmark/drivers/common/measure.h"

typedef varve_status operation(varve_client *client, const char *text, size_t size,
                               varve_error *err);

static operation *find_operation(const char *name)
{
    static const struct {
        const char *name;
        operation *call;
    } known[] = {
        {"upsert", varve_client_upsert},
        {"update", varve_client_update},
        {"delete", varve_client_delete},
        {"soft-delete", varve_client_soft_delete},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(known[i].name, name) == 0)
            return known[i].call;
    errx(EXIT_FAILURE, "\"%s\" is not an operation", name);
}

void changes_read(const char *path, size_t first, size_t count, struct buffer *lines)
{
    varve_error error;
    FILE *file = fopen(path, "re");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    buffer_reset(lines);
    for (size_t i = 0; i < first + count; i++) {
        ssize_t size = getline(&line, &capacity, file);
        if (size <= 0)
            errx(EXIT_FAILURE, "%s ends after %zu lines", path, i);
        line[size - 1] = '\0';
        if (i >= first)
            buffer_append(lines, line, (size_t)size);
    }
    fclose(file);
    must(buffer_check(lines, &error), &error);
}

void changes_apply(varve_client *client, const char *name, const struct buffer *lines,
                   size_t count_a_commit)
{
    varve_error error;
    operation *call = find_operation(name);
    for (size_t at = 0, done = 1; at < lines->size; done++) {
        const char *line = (const char *)lines->data + at;
        size_t size = strlen(line);
        must(call(client, line, size, &error), &error);
        at += size + 1;
        if (done % count_a_commit == 0 || at == lines->size)
            must(varve_client_commit(client, NULL, &error), &error);
    }
}
