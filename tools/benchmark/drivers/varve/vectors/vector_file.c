#include "tools/benchmark/drivers/varve/vectors/vector_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "io/base/cleanup.h"
#include "tools/benchmark/drivers/common/measure.h"

struct vector_file vector_file_open(char **arguments)
{
    const char *path = arguments[0];
    struct vector_file file = {
        .is_binary = strcmp(arguments[1], "binary") == 0,
        .dim = strtoull(arguments[2], NULL, 10),
    };
    file.bytes_each = file.is_binary ? file.dim / 8 : file.dim * sizeof(float);
    struct stat status;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        err(EXIT_FAILURE, "%s", path);
    if (file.bytes_each == 0 || (size_t)status.st_size % file.bytes_each != 0)
        errx(EXIT_FAILURE, "%s does not hold vectors of %zu dimensions", path, file.dim);
    file.count = (size_t)status.st_size / file.bytes_each;
    file.data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    if (file.data == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

void vector_file_clear(struct vector_file *file)
{
    munmap((void *)file->data, file->count * file->bytes_each);
}

const void *vector_file_at(const struct vector_file *file, size_t row)
{
    if (row >= file->count)
        errx(EXIT_FAILURE, "there is no vector %zu among %zu", row, file->count);
    return (const uint8_t *)file->data + row * file->bytes_each;
}
