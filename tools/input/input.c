#include "tools/input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "tools/input/text.h"

static varve_status input_open(struct input *input, const char *path,
                               const struct input_options *options, varve_error *err)
{
    bool standard = is_standard_input(path);
    *input = (struct input){
        .path = path,
        .name = standard ? "stdin" : path,
        .options = options,
        .format = options->format != FORMAT_UNKNOWN ? options->format : format_of_path(path),
        .spool = -1,
    };
    if (input->format == FORMAT_UNKNOWN &&
        (options->layout.delimiter || options->layout.header_line))
        input->format = FORMAT_CSV;
    memcpy(input->notations.stated, options->stated, sizeof options->stated);
    struct stat file;
    if ((standard ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0)
        return fail_system(err, errno, "cannot read %s", input->name);
    input->can_reread = S_ISREG(file.st_mode);
    input->size = input->can_reread ? (uint64_t)file.st_size : 0;
    return VARVE_OK;
}

varve_status inputs_open(struct inputs *inputs, const char *const *paths, size_t count,
                         varve_error *err)
{
    static const char *const standard_input[] = {"-"};
    paths = count > 0 ? paths : standard_input;
    count = GREATER(count, 1);
    inputs->items = calloc(count, sizeof *inputs->items);
    if (!inputs->items)
        return fail_memory(err);
    for (size_t i = 0; i < count; i++)
        TRY(input_open(&inputs->items[inputs->count++], paths[i], &inputs->options, err));
    return VARVE_OK;
}

void inputs_clear(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        close_descriptor(&inputs->items[i].spool);
        notations_clear(&inputs->items[i].notations);
    }
    free(inputs->items);
}

uint64_t inputs_size(const struct inputs *inputs)
{
    uint64_t size = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        if (!inputs->items[i].can_reread)
            return 0;
        size += inputs->items[i].size;
    }
    return size;
}

varve_status input_open_stream(const struct input *input, struct stream *stream, varve_error *err)
{
    if (input->spool >= 0)
        return stream_open_descriptor(stream, input->spool, input->name, err);
    return stream_open(stream, input->path, input->options->encoding, err);
}

static const char *spool_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static varve_status fail_to_spool(const struct input *input, varve_error *err)
{
    return fail_system(err, errno,
                       "%s has to be read twice; give a file, or set TMPDIR, since it cannot be "
                       "kept in %s",
                       input->name, spool_folder());
}

static varve_status spool_window(struct input *input, struct stream *stream, varve_error *err)
{
    for (struct bytes text; (text = stream_window(stream)).size > 0;) {
        ssize_t size = pwrite(input->spool, text.data, text.size, (off_t)input->size);
        if (size < 0)
            return fail_to_spool(input, err);
        text.size = (size_t)size;
        stream->line += position_after(text).line - 1;
        stream_take(stream, text.size);
        input->size += text.size;
    }
    return VARVE_OK;
}

varve_status input_spool(struct input *input, struct stream *stream, varve_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/varve-input-XXXXXX", spool_folder());
    input->spool = mkostemp(path, O_CLOEXEC);
    if (input->spool < 0 || unlink(path) != 0)
        return fail_to_spool(input, err);
    TRY(spool_window(input, stream, err));
    while (!stream->ended) {
        TRY(stream_read_more(stream, err));
        TRY(spool_window(input, stream, err));
    }
    input->can_reread = true;
    return VARVE_OK;
}
