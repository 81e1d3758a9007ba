#include "tools/cli/load.h"

#include <errno.h>
#include <sys/stat.h>

#include "io/base/limits.h"
#include "tools/cli/meter.h"
#include "tools/cli/sniff.h"

struct line_format {
    varve_status (*next)(struct lines *lines, struct bytes *record, varve_error *err);
    varve_status (*sniff)(const struct lines *lines, struct bytes first, varve_error *err);
    size_t most_bytes;
};

struct load {
    struct batch *batch;
    const struct line_format *format;
    /* The size of the files that are finished, and of them all; 0 if one is a pipe. */
    uint64_t done_bytes;
    uint64_t total_bytes;
};

/* Spaces are a valid key, so only an empty line is passed over. */
static varve_status next_key(struct lines *lines, struct bytes *key, varve_error *err)
{
    do
        TRY(lines_next(lines, key, err));
    while (key->data && key->size == 0);
    return VARVE_OK;
}

const struct line_format json_lines = {lines_next_filled, sniff_json_lines, MAX_DOCUMENT_BYTES};
const struct line_format key_lines = {next_key, sniff_keys, MAX_KEY_BYTES};

/* Also finds a mistyped name before the files ahead of it are loaded in vain. */
static varve_status start_meter(struct load *load, const char *const *paths, size_t count,
                                varve_error *err)
{
    bool sizes_known = true;
    bool typed = false;
    for (size_t i = 0; i < count; i++) {
        struct stat file;
        bool standard = is_standard_input(paths[i]);
        if ((standard ? fstat(STDIN_FILENO, &file) : stat(paths[i], &file)) != 0)
            return fail_system(err, errno, "cannot read %s", paths[i]);
        load->total_bytes += (uint64_t)file.st_size;
        sizes_known &= S_ISREG(file.st_mode);
        typed |= standard && isatty(STDIN_FILENO);
    }
    if (!sizes_known)
        load->total_bytes = 0;
    if (!typed)
        meter_start("loading", METER_BYTES);
    return VARVE_OK;
}

static varve_status next_record(struct load *load, struct lines *lines, struct bytes *record,
                                varve_error *err)
{
    for (;;) {
        lines->deadline_us = batch_wake_at(load->batch);
        varve_status status = load->format->next(lines, record, err);
        if (status != VARVE_TIMEOUT)
            return status;
        TRY(batch_wake(load->batch, err));
    }
}

static varve_status add_record(struct load *load, const struct lines *lines, struct bytes record,
                               varve_error *err)
{
    struct origin origin = {lines->name, lines->number};
    if (lines->is_overlong)
        return batch_add_oversized(load->batch, lines->most_bytes + 1, origin, err);
    return batch_add(load->batch, record, origin, err);
}

static varve_status load_file(struct load *load, const char *path, varve_error *err)
{
    SCOPED(lines) lines = {0};
    struct bytes record;
    TRY(lines_open(&lines, path, err));
    lines.most_bytes = load->format->most_bytes;
    TRY(next_record(load, &lines, &record, err));
    if (record.data)
        TRY(load->format->sniff(&lines, record, err));
    while (record.data) {
        TRY(add_record(load, &lines, record, err));
        meter_update(load->done_bytes + lines.done_bytes, load->total_bytes);
        TRY(next_record(load, &lines, &record, err));
    }
    load->done_bytes += lines.done_bytes;
    return VARVE_OK;
}

varve_status load_files(struct batch *batch, const struct line_format *format,
                        const char *const *paths, size_t count, varve_error *err)
{
    struct load load = {.batch = batch, .format = format};
    TRY(start_meter(&load, paths, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(load_file(&load, paths[i], err));
    return VARVE_OK;
}
