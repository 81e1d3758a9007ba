/* The checked way to read stored bytes. A read past the end gives zeros and is remembered, so a
 * run of reads needs one check at its end. */
#pragma once

#include "io/base/bytes.h"

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){bytes.data, bytes.data + bytes.size, false};
}

static inline size_t cursor_left(const struct cursor *in)
{
    return (size_t)(in->end - in->at);
}

/* Whether everything was read, and nothing more. */
static inline bool cursor_finished(const struct cursor *in)
{
    return !in->failed && in->at == in->end;
}

static inline void cursor_fail(struct cursor *in)
{
    in->failed = true;
    in->at = in->end;
}

static inline struct bytes cursor_bytes(struct cursor *in, uint64_t size)
{
    if (size > cursor_left(in)) {
        cursor_fail(in);
        size = 0;
    }
    struct bytes bytes = bytes_at(in->at, size);
    in->at += size;
    return bytes;
}

static inline struct bytes cursor_rest(struct cursor *in)
{
    return cursor_bytes(in, cursor_left(in));
}

/* Takes bytes from the end: sections are written in one pass, so their tables come last. */
static inline struct bytes cursor_tail(struct cursor *in, uint64_t size)
{
    if (size > cursor_left(in)) {
        cursor_fail(in);
        size = 0;
    }
    in->end -= size;
    return bytes_at(in->end, size);
}

static inline void cursor_copy(struct cursor *in, void *out, size_t size)
{
    struct bytes bytes = cursor_bytes(in, size);
    if (bytes.size == size)
        memcpy(out, bytes.data, size);
    else
        memset(out, 0, size);
}

static inline uint8_t cursor_u8(struct cursor *in)
{
    uint8_t value;
    cursor_copy(in, &value, sizeof value);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *in)
{
    uint32_t value;
    cursor_copy(in, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_u64(struct cursor *in)
{
    uint64_t value;
    cursor_copy(in, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_varint(struct cursor *in)
{
    if (__builtin_expect(in->at < in->end && *in->at < 0x80, 1))
        return *in->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(in);
    return 0;
}

/* A varint that must not be above `most`. */
static inline uint32_t cursor_count(struct cursor *in, uint64_t most)
{
    uint64_t value = cursor_varint(in);
    if (value <= most && value <= UINT32_MAX)
        return (uint32_t)value;
    cursor_fail(in);
    return 0;
}

/* What buffer_sized wrote. */
static inline struct bytes cursor_sized(struct cursor *in)
{
    return cursor_bytes(in, cursor_varint(in));
}

/* A cursor over [start, end) of `bytes`, already failed if that range does not lie within them. */
static inline struct cursor cursor_between(struct bytes bytes, uint64_t start, uint64_t end)
{
    if (start > end || end > bytes.size)
        return (struct cursor){bytes.data, bytes.data, true};
    return cursor_over(bytes_at(bytes.data + start, end - start));
}
