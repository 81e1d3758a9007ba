#include "io/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#define FIRST_CAPACITY 256

void buffer_clear(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

/* Always leaves a spare byte, so that a NUL fits and an empty reservation has an address. */
bool buffer_grow(struct buffer *buffer, size_t extra)
{
    if (buffer->failed || extra > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return false;
    }
    size_t capacity = GREATER(buffer->size + extra + 1, 2 * buffer->capacity);
    capacity = GREATER(capacity, FIRST_CAPACITY);
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_zeros(struct buffer *buffer, size_t size)
{
    uint8_t *end = buffer_reserve(buffer, size);
    if (!end)
        return;
    memset(end, 0, size);
    buffer->size += size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = (char *)buffer_reserve(buffer, size);
    if (!end)
        return;
    va_start(arguments, format);
    vsnprintf(end, size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

void buffer_insert(struct buffer *buffer, size_t offset, const void *data, size_t size)
{
    if (!buffer_reserve(buffer, size))
        return;
    memmove(buffer->data + offset + size, buffer->data + offset, buffer->size - offset);
    memcpy(buffer->data + offset, data, size);
    buffer->size += size;
}

void buffer_remove(struct buffer *buffer, size_t offset, size_t size)
{
    if (size == 0)
        return;
    memmove(buffer->data + offset, buffer->data + offset + size, buffer->size - offset - size);
    buffer->size -= size;
}

void buffer_sort(struct buffer *buffer, size_t item_size,
                 int (*compare)(const void *, const void *))
{
    if (buffer->size > item_size)
        qsort(buffer->data, buffer->size / item_size, item_size, compare);
}

varve_status buffer_take_string(struct buffer *buffer, char **string, varve_error *err)
{
    buffer_u8(buffer, '\0');
    TRY(buffer_check(buffer, err));
    *string = (char *)buffer->data;
    *buffer = (struct buffer){0};
    return VARVE_OK;
}
