/* The numbers in a buffer, whatever their type, byte order and strides. */
#pragma once

#include "tools/python/native/bridge.h"

#include "io/base/buffer.h"

enum item_kind {
    ITEMS_FLOAT,
    ITEMS_SIGNED,
    ITEMS_UNSIGNED,
};

/* It borrows from a memoryview, and needs no GIL while that is kept. */
struct array {
    const uint8_t *data;
    int dimensions;
    const Py_ssize_t *shape;
    const Py_ssize_t *strides;
    enum item_kind kind;
    size_t item_bytes;
    bool is_big_endian;
};

/* `view` is a memoryview. One that does not hold numbers is VARVE_INVALID. */
varve_status array_open(PyObject *view, struct array *array, varve_error *err);

/* `item` is `data` plus some strides. */
double array_item(const struct array *array, const uint8_t *item);

/* As JSON, with the GIL. An integer is exact, and a float, which must be finite, reads back the
 * same. */
void array_write_item(const struct array *array, const uint8_t *item, struct buffer *out);
