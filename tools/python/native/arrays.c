#include "tools/python/native/arrays.h"

#include <inttypes.h>
#include <math.h>

#include "io/json/write.h"
#include "io/schema/vector.h"

#define HALF_EXPONENT 0x7C00
#define HALF_FRACTION 0x03FF

/* The format is that of the module struct. Sizes are taken from the buffer, not from the letter. */
static bool read_format(const char *format, struct array *array)
{
    array->is_big_endian = format[0] == '>' || format[0] == '!';
    format += format[0] != '\0' && strchr("@=<>!", format[0]);
    if (strlen(format) != 1 || !strchr("efdbhilqnBHILQN", format[0]))
        return false;
    array->kind = strchr("efd", format[0])      ? ITEMS_FLOAT
                  : strchr("bhilqn", format[0]) ? ITEMS_SIGNED
                                                : ITEMS_UNSIGNED;
    return array->item_bytes > 0 && array->item_bytes <= sizeof(uint64_t);
}

varve_status array_open(PyObject *view, struct array *array, varve_error *err)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(view, &buffer, PyBUF_RECORDS_RO) < 0)
        return fail_python(err);
    *array = (struct array){.data = buffer.buf,
                            .dimensions = buffer.ndim,
                            .shape = buffer.shape,
                            .strides = buffer.strides,
                            .item_bytes = (size_t)buffer.itemsize};
    const char *format = buffer.format;
    /* The memoryview itself keeps the memory, the shape and the format. */
    PyBuffer_Release(&buffer);
    if (array->dimensions == 0 || !read_format(format, array))
        return fail(err, VARVE_INVALID,
                    "the array's items have the format %s, and are not integers or floats of up "
                    "to 64 bits",
                    QUOTED(bytes_of(format)));
    return VARVE_OK;
}

static unsigned spare_bits(const struct array *array)
{
    return 8 * (unsigned)(sizeof(uint64_t) - array->item_bytes);
}

static uint64_t bits_of(const struct array *array, const uint8_t *item)
{
    uint64_t bits = 0;
    memcpy(&bits, item, array->item_bytes);
    return array->is_big_endian ? __builtin_bswap64(bits) >> spare_bits(array) : bits;
}

static int64_t signed_of(const struct array *array, const uint8_t *item)
{
    return (int64_t)(bits_of(array, item) << spare_bits(array)) >> spare_bits(array);
}

static float widen_half(uint16_t half)
{
    if ((half & HALF_EXPONENT) != HALF_EXPONENT)
        return half_to_float(half);
    return half & HALF_FRACTION ? NAN : INFINITY;
}

double array_item(const struct array *array, const uint8_t *item)
{
    if (array->kind == ITEMS_SIGNED)
        return (double)signed_of(array, item);
    uint64_t bits = bits_of(array, item);
    if (array->kind == ITEMS_UNSIGNED)
        return (double)bits;
    if (array->item_bytes == sizeof(uint16_t))
        return widen_half((uint16_t)bits);
    if (array->item_bytes == sizeof(float))
        return f32_at(&bits, 0);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Python's spelling is also the shortest, and takes a fraction of the time of printf's. */
static void write_double(struct buffer *out, double value)
{
    char *digits = PyOS_double_to_string(value, 'r', 0, Py_DTSF_ADD_DOT_0, NULL);
    out->failed |= !digits;
    buffer_text(out, digits ? digits : "");
    PyMem_Free(digits);
}

void array_write_item(const struct array *array, const uint8_t *item, struct buffer *out)
{
    if (array->kind == ITEMS_SIGNED)
        buffer_printf(out, "%" PRId64, signed_of(array, item));
    else if (array->kind == ITEMS_UNSIGNED)
        buffer_printf(out, "%" PRIu64, bits_of(array, item));
    else if (array->item_bytes == sizeof(double))
        write_double(out, array_item(array, item));
    else
        json_write_float(out, (float)array_item(array, item));
}
