/* Runs every target without libFuzzer: on its seeds, on seeded changes to them, and on the inputs
 * that once failed.
 *
 *     fuzz-replay FOLDER          FOLDER/TARGET/ holds those inputs
 *     fuzz-replay TARGET FILE...  only these
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "tests/fuzz/target.h"

#define CHANGES_PER_TARGET 40

static const struct target *target;
/* Of struct bytes. */
static struct buffer seeds;
static struct arena seed_memory;

/* The input gets an allocation of exactly its size, as it does from libFuzzer. */
static bool run_copy(struct bytes input)
{
    AUTO_FREE uint8_t *copy = malloc(GREATER(input.size, 1));
    INSIST(copy, "out of memory");
    memcpy(copy, input.data, input.size);
    return target->run(bytes_at(copy, input.size));
}

static void run_seed(struct bytes seed)
{
    struct bytes kept = arena_copy(&seed_memory, seed);
    INSIST(run_copy(kept), "%s refused its seed %zu: %s", target->name,
           BUFFER_COUNT(&seeds, struct bytes), last_error.message);
    BUFFER_PUSH(&seeds, kept);
}

static void change(struct buffer *input, uint64_t *random)
{
    static const uint8_t extremes[] = {0, 1, '9', '"', 0x7F, 0x80, 0xFF};
    uint32_t at = random_below(random, (uint32_t)input->size);
    uint32_t choice = random_below(random, 4);
    if (choice == 0 && input->size > 1)
        buffer_remove(input, at, 1);
    else if (choice == 1)
        input->data[at] = extremes[random_below(random, COUNT_OF(extremes))];
    else
        input->data[at] ^= (uint8_t)(1 << random_below(random, 8));
}

static void run_changed_seeds(uint64_t random)
{
    for (unsigned round = 0; round < CHANGES_PER_TARGET; round++) {
        SCOPED(buffer) input = {0};
        uint32_t number = random_below(&random, (uint32_t)BUFFER_COUNT(&seeds, struct bytes));
        buffer_bytes(&input, BUFFER_ITEMS(&seeds, struct bytes)[number]);
        do
            change(&input, &random);
        while (random_below(&random, 3) == 0);
        run_copy(buffer_contents(&input));
    }
}

static void run_file(int directory, const char *name)
{
    SCOPED(buffer) input = {0};
    fprintf(stderr, "%s: %s\n", target->name, name);
    read_file(directory, name, &input);
    run_copy(buffer_contents(&input));
}

static void run_failed_inputs(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, target->name);
    AUTO_CLOSE int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0 && errno == ENOENT)
        return;
    SCOPED(buffer) names = {0};
    SUCCEED(directory_names(directory, path, &names, &last_error));
    EACH_NAME (name, &names)
        run_file(directory, name);
}

int main(int count, char **arguments)
{
    if (count < 2 || (count == 2 && access(arguments[1], F_OK) < 0)) {
        fprintf(stderr, "Usage: fuzz-replay FOLDER | TARGET FILE...\n");
        return 2;
    }
    for (int i = 2; i < count; i++) {
        target = target_named(arguments[1]);
        run_file(AT_FDCWD, arguments[i]);
    }
    for (int i = 0; count == 2 && targets[i]; i++) {
        target = targets[i];
        buffer_reset(&seeds);
        target->give_seeds(run_seed);
        fprintf(stderr, "%s: %zu seeds\n", target->name, BUFFER_COUNT(&seeds, struct bytes));
        run_changed_seeds(seed_for(i));
        run_failed_inputs(arguments[1]);
    }
    return 0;
}
