/* A growing run of bytes, also used as an array of structs. A failed allocation is remembered, so
 * a run of appends needs one check at its end. */
#pragma once

#include "io/base/bytes.h"
#include "io/base/cleanup.h"
#include "io/base/error.h"

#define MAX_VARINT_BYTES 10

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))
#define BUFFER_PUSH(buffer, item) buffer_append(buffer, &(item), sizeof(__typeof__(item)))

/* Frees the memory, and leaves an empty buffer. */
void buffer_clear(struct buffer *buffer);
bool buffer_grow(struct buffer *buffer, size_t extra);
void buffer_zeros(struct buffer *buffer, size_t size);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Opens a gap at `offset`, and fills it. */
void buffer_insert(struct buffer *buffer, size_t offset, const void *data, size_t size);
/* Removes `size` bytes at `offset`, closing the gap. */
void buffer_remove(struct buffer *buffer, size_t offset, size_t size);
void buffer_sort(struct buffer *buffer, size_t item_size,
                 int (*compare)(const void *, const void *));
/* Hands the contents over as a NUL-terminated string, to be released with free. */
varve_status buffer_take_string(struct buffer *buffer, char **string, varve_error *err);

/* Empties the buffer and forgets any failure, but keeps the memory. */
static inline void buffer_reset(struct buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

/* Room for `size` more bytes, not yet counted as contents; NULL on failure. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (size >= buffer->capacity - buffer->size && !buffer_grow(buffer, size))
        return NULL;
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *end = buffer_reserve(buffer, size);
    if (!end || size == 0)
        return;
    memcpy(end, data, size);
    buffer->size += size;
}

static inline void buffer_bytes(struct buffer *buffer, struct bytes bytes)
{
    buffer_append(buffer, bytes.data, bytes.size);
}

/* Appends another buffer's contents, and its failure. */
static inline void buffer_concat(struct buffer *buffer, const struct buffer *other)
{
    buffer_append(buffer, other->data, other->size);
    buffer->failed |= other->failed;
}

static inline void buffer_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_u8(struct buffer *buffer, uint8_t value)
{
    BUFFER_PUSH(buffer, value);
}

static inline void buffer_u32(struct buffer *buffer, uint32_t value)
{
    BUFFER_PUSH(buffer, value);
}

static inline void buffer_u64(struct buffer *buffer, uint64_t value)
{
    BUFFER_PUSH(buffer, value);
}

/* Seven bits a byte, lowest first; the top bit says that more follow. */
static inline void buffer_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *at = buffer_reserve(buffer, MAX_VARINT_BYTES);
    if (!at)
        return;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    buffer->size = (size_t)(at - buffer->data);
}

static inline size_t varint_bytes(uint64_t value)
{
    return divide_up(bit_width(value | 1), 7);
}

/* The size as a varint, then the bytes. */
static inline void buffer_sized(struct buffer *buffer, struct bytes bytes)
{
    buffer_varint(buffer, bytes.size);
    buffer_bytes(buffer, bytes);
}

static inline struct bytes buffer_contents(const struct buffer *buffer)
{
    return buffer->data ? bytes_at(buffer->data, buffer->size) : bytes_of("");
}

static inline varve_status buffer_check(const struct buffer *buffer, varve_error *err)
{
    return buffer->failed ? fail_memory(err) : VARVE_OK;
}
