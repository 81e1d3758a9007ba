/* A key table finds the same rows however little memory it was written in. */
#include <stdio.h>

#include "io/format/keys/writer.h"
#include "tests/conformance/fixture.h"

#define DEAD_EVERY 7

struct keys {
    uint32_t count;
    /* Every hash has these bits set. */
    uint64_t crowding;
    unsigned *passes;
};

struct key {
    char text[16];
    uint64_t hash;
};

static struct key key_for(const struct keys *keys, uint32_t row)
{
    static const struct index_id index = {{1, 2, 3}};
    struct key key;
    snprintf(key.text, sizeof key.text, "%u", row);
    key.hash = key_hash(&index, bytes_of(key.text)) | keys->crowding;
    return key;
}

static varve_status add_keys(const void *context, struct keys_writer *writer, varve_error *err)
{
    const struct keys *keys = context;
    ++*keys->passes;
    for (uint32_t row = 0; row < keys->count; row++) {
        struct key key = key_for(keys, row);
        struct key_entry entry = {bytes_of(key.text),
                                  row % 2 ? bytes_of("hash") : (struct bytes){0}};
        TRY(row % DEAD_EVERY == 1 ? keys_writer_add_dead(writer, &entry, err)
                                  : keys_writer_add(writer, &entry, key.hash, err));
    }
    return VARVE_OK;
}

/* It asks for as many absent keys too. */
static void check_table(const struct keys *keys, struct bytes bytes)
{
    struct key_table table;
    struct section section = {.rows = keys->count, .bytes = bytes, .decoded = &table};
    ck_assert(keys_representation.open(&section));
    for (uint32_t row = 0; row < 2 * keys->count; row++) {
        struct key key = key_for(keys, row);
        struct key_match match;
        EXPECT_OK(keys_find(&section, bytes_of(key.text), key.hash, &match, &error));
        EXPECT(match.found == (row < keys->count && row % DEAD_EVERY != 1) &&
                   (!match.found || match.row == row),
               "key %u of %u is found wrongly", row, keys->count);
        if (row >= keys->count)
            continue;
        struct key_entry entry;
        EXPECT_OK(keys_get(&section, row, &entry, &error));
        EXPECT_TEXT(entry.key, key.text);
    }
}

/* Crowded keys all start in the last eighth of the slots, and run far past the end. */
START_TEST(any_window_will_do)
{
    static const uint32_t counts[] = {1, 2, 5, 64, 301};
    static const uint64_t windows[] = {1, 8, 20, 100, 1000, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        for (size_t j = 0; j < COUNT_OF(windows); j++) {
            unsigned passes = 0;
            struct keys keys = {counts[i], _i == 0 ? 0 : UINT64_C(7) << 61, &passes};
            SCOPED(sink) sink = {0};
            EXPECT_OK(keys_write(add_keys, &keys, keys.count, windows[j], &sink, &error));
            check_table(&keys, buffer_contents(&sink.buffer));
            ck_assert_uint_ge(passes, keys.count * sizeof(uint32_t) / GREATER(windows[j], 8));
            ck_assert(passes == 1 || windows[j] < UINT64_MAX);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_window_will_do, 0, 2);
}
