/* libFuzzer's way in. VARVE_FUZZ_TARGET names the target, and its seeds are first written to the
 * folder VARVE_FUZZ_SEEDS, if that is set. */
#include <fcntl.h>
#include <stdio.h>

#include "tests/fuzz/target.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

#define WINDOW_BYTES 8
#define END_BYTES 64
#define SEED_EVERY 4

static const struct target *target;
/* Of struct bytes. */
static struct buffer seeds;
static struct arena seed_memory;

/* libFuzzer favours its newest inputs, and would starve a decoder that has few branches. */
static size_t start_from_a_seed(uint8_t *data, size_t most, uint64_t *random)
{
    uint32_t number = random_below(random, (uint32_t)BUFFER_COUNT(&seeds, struct bytes));
    struct bytes seed = BUFFER_ITEMS(&seeds, struct bytes)[number];
    memcpy(data, seed.data, LESSER(seed.size, most));
    return LESSER(seed.size, most);
}

static bool is_of_stored_bytes(void)
{
    return target == &segment_target || target == &layers_target || target == &journal_target;
}

/* Stored bytes are refused at once if their length changes, so most changes keep it. Sizes and
 * tables lie at the ends, which get more than their share. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    uint64_t random = seed;
    if (random_below(&random, SEED_EVERY) == 0)
        size = start_from_a_seed(data, most, &random);
    if (!is_of_stored_bytes() || size < WINDOW_BYTES || random_below(&random, 4) == 0)
        return LLVMFuzzerMutate(data, size, most);
    uint32_t places = (uint32_t)(size - WINDOW_BYTES + 1);
    uint32_t reach = random_below(&random, 2) ? places : LESSER(places, END_BYTES);
    uint32_t at = random_below(&random, reach);
    LLVMFuzzerMutate(data + (random_below(&random, 2) ? at : places - 1 - at), WINDOW_BYTES,
                     WINDOW_BYTES);
    return size;
}

static void keep_seed(struct bytes seed)
{
    struct bytes kept = arena_copy(&seed_memory, seed);
    BUFFER_PUSH(&seeds, kept);
    const char *folder = getenv("VARVE_FUZZ_SEEDS");
    if (!folder)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%zu", folder, BUFFER_COUNT(&seeds, struct bytes));
    write_file(AT_FDCWD, path, seed, seed.size);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    const char *name = getenv("VARVE_FUZZ_TARGET");
    target = target_named(name ? name : "");
    target->give_seeds(keep_seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run(size > 0 ? bytes_at(data, size) : bytes_of(""));
    return 0;
}
