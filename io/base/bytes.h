/* A borrowed run of bytes, and unaligned little-endian loads and stores. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Varve uses its little-endian files where they are mapped"
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline struct bytes bytes_at(const void *data, size_t size)
{
    struct bytes bytes = {(const uint8_t *)data, size};
    return bytes;
}

static inline struct bytes bytes_of(const char *text)
{
    return bytes_at(text, strlen(text));
}

/* The caller has checked that `offset` lies within `bytes`. */
static inline struct bytes bytes_from(struct bytes bytes, size_t offset)
{
    return bytes_at(bytes.data + offset, bytes.size - offset);
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_are(struct bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of(text));
}

static inline bool bytes_start_with(struct bytes bytes, struct bytes prefix)
{
    return bytes.size >= prefix.size && bytes_equal(bytes_at(bytes.data, prefix.size), prefix);
}

static inline int bytes_compare(struct bytes a, struct bytes b)
{
    size_t shared = LESSER(a.size, b.size);
    int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : ORDER(a.size, b.size);
}

/* The first eight bytes, padded with zeros, as a number that sorts as they do. */
static inline uint64_t bytes_sort_prefix(struct bytes bytes)
{
    uint64_t prefix = 0;
    if (bytes.size >= sizeof prefix) {
        memcpy(&prefix, bytes.data, sizeof prefix);
        return __builtin_bswap64(prefix);
    }
    for (size_t i = 0; i < bytes.size; i++)
        prefix |= (uint64_t)bytes.data[i] << (56 - 8 * i);
    return prefix;
}

#define DEFINE_LOAD_AND_STORE(bits)                                  \
    static inline uint##bits##_t load_u##bits(const void *at)        \
    {                                                                \
        uint##bits##_t value;                                        \
        memcpy(&value, at, sizeof value);                            \
        return value;                                                \
    }                                                                \
    static inline void store_u##bits(void *at, uint##bits##_t value) \
    {                                                                \
        memcpy(at, &value, sizeof value);                            \
    }

DEFINE_LOAD_AND_STORE(16)
DEFINE_LOAD_AND_STORE(32)
DEFINE_LOAD_AND_STORE(64)

#define CACHE_LINE_BYTES 64

/* It need not lie within the object: a prefetch never faults. */
static inline void prefetch_past(const void *start, uint64_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)start + offset));
    /* Otherwise GCC takes a function that only prefetches for one with no effect, and drops its
     * calls. */
    __asm__ volatile("");
}

static inline uint64_t divide_up(uint64_t value, uint64_t unit)
{
    return value / unit + (value % unit != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return divide_up(value, unit) * unit;
}

/* How many bits it takes to hold `value`. */
static inline unsigned bit_width(uint64_t value)
{
    return value != 0 ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Item `index` of an array that need not be aligned. */
static inline uint32_t u32_at(const void *array, size_t index)
{
    return load_u32((const uint8_t *)array + index * sizeof(uint32_t));
}

static inline float f32_at(const void *array, size_t index)
{
    float value;
    memcpy(&value, (const uint8_t *)array + index * sizeof value, sizeof value);
    return value;
}

static inline uint64_t u64_at(const void *array, size_t index)
{
    return load_u64((const uint8_t *)array + index * sizeof(uint64_t));
}

/* The place of the first item that is not below `value`, in an ascending array; else `count`. */
static inline uint32_t search_u32(const void *array, uint32_t count, uint32_t value)
{
    uint32_t low = 0;
    for (; count > 1; count -= count / 2)
        low += u32_at(array, low + count / 2 - 1) < value ? count / 2 : 0;
    return low + (count == 1 && u32_at(array, low) < value);
}

static inline int compare_u32(const void *a, const void *b)
{
    return ORDER(load_u32(a), load_u32(b));
}

/* How many bytes the two have in common at their start. */
static inline size_t shared_prefix(struct bytes a, struct bytes b)
{
    size_t shared = 0;
    while (shared < LESSER(a.size, b.size) && a.data[shared] == b.data[shared])
        shared++;
    return shared;
}
