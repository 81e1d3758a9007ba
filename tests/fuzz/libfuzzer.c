/* libFuzzer's way in. VARVE_FUZZ_TARGET names the target, and its seeds are first written to the
 * folder VARVE_FUZZ_SEEDS, if that is set. */
#include <fcntl.h>
#include <stdio.h>

#include "tests/fuzz/target.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target *target;

static void write_seed(struct bytes seed)
{
    static unsigned count;
    const char *folder = getenv("VARVE_FUZZ_SEEDS");
    if (!folder)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%u", folder, count++);
    write_file(AT_FDCWD, path, seed, seed.size);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    const char *name = getenv("VARVE_FUZZ_TARGET");
    target = target_named(name ? name : "");
    target->give_seeds(write_seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run(size > 0 ? bytes_at(data, size) : bytes_of(""));
    return 0;
}
