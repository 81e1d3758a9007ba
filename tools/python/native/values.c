#include "tools/python/native/values.h"

#include <math.h>
#include <stdio.h>

#include "io/base/limits.h"
#include "tools/python/native/arrays.h"

struct conversion {
    const char *what;
    struct arena *arena;
    size_t values_left;
    varve_error *err;
    /* The spelling of an array's item. */
    struct buffer digits;
};

static void conversion_clear(struct conversion *job)
{
    buffer_clear(&job->digits);
}

/* Where a value lies. The root has no parent, and an item of an array has no name. */
struct place {
    const struct place *parent;
    struct bytes name;
    uint32_t index;
    unsigned depth;
};

static void write_place(struct buffer *out, const struct place *place)
{
    if (!place->parent)
        return;
    write_place(out, place->parent);
    if (place->name.data)
        buffer_printf(out, "[%s]", QUOTED(place->name));
    else
        buffer_printf(out, "[%u]", place->index);
}

static varve_status refuse(struct conversion *job, const struct place *place, const char *cause)
{
    SCOPED(buffer) path = {0};
    write_place(&path, place);
    /* A long path must leave room for the cause. */
    int shown = (int)LESSER(path.size, sizeof job->err->message / 2);
    return fail(job->err, VARVE_INVALID, "%s%.*s: %s", job->what, shown,
                (const char *)buffer_contents(&path).data, cause);
}

/* Turns a pending ValueError into a refusal. Any other exception goes on to the caller. */
static varve_status refuse_as_raised(struct conversion *job, const struct place *place)
{
    if (!PyErr_ExceptionMatches(PyExc_ValueError))
        return fail_python(job->err);
    OWNED *type = NULL;
    OWNED *exception = NULL;
    OWNED *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    OWNED *text = PyObject_Str(exception);
    const char *cause = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    return cause ? refuse(job, place, cause) : fail_python(job->err);
}

static varve_status keep(struct conversion *job, struct bytes text, struct bytes *kept)
{
    *kept = arena_copy(job->arena, text);
    return kept->data ? VARVE_OK : fail_memory(job->err);
}

static varve_status refuse_surrogate(struct conversion *job, PyObject *text,
                                     const struct place *place)
{
    Py_ssize_t at = 0;
    while (at + 1 < PyUnicode_GetLength(text) && PyUnicode_ReadChar(text, at) >> 11 != 0xD800 >> 11)
        at++;
    char cause[128];
    snprintf(cause, sizeof cause,
             "character %zd is the lone surrogate U+%04X, which UTF-8 cannot hold", at + 1,
             (unsigned)PyUnicode_ReadChar(text, at));
    return refuse(job, place, cause);
}

static varve_status keep_str(struct conversion *job, PyObject *text, const struct place *place,
                             struct bytes *kept)
{
    Py_ssize_t size = 0;
    const char *utf8 = PyUnicode_AsUTF8AndSize(text, &size);
    if (utf8)
        return keep(job, bytes_at(utf8, (size_t)size), kept);
    if (!PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
        return fail_python(job->err);
    PyErr_Clear();
    return refuse_surrogate(job, text, place);
}

static varve_status read_int(struct conversion *job, PyObject *value, const struct place *place,
                             struct json *node)
{
    node->type = JSON_NUMBER;
    OWNED *digits = PyNumber_ToBase(value, 10);
    return digits ? keep_str(job, digits, place, &node->text) : refuse_as_raised(job, place);
}

static varve_status check_finite(struct conversion *job, double value, const struct place *place)
{
    if (isnan(value))
        return refuse(job, place, "NaN is not a number that JSON has; use None for no value");
    if (isinf(value))
        return refuse(job, place, "infinity is not a number that JSON has");
    return VARVE_OK;
}

static varve_status read_float(struct conversion *job, double value, const struct place *place,
                               struct json *node)
{
    TRY(check_finite(job, value, place));
    char *digits = PyOS_double_to_string(value, 'r', 0, Py_DTSF_ADD_DOT_0, NULL);
    if (!digits)
        return fail_python(job->err);
    node->type = JSON_NUMBER;
    varve_status status = keep(job, bytes_of(digits), &node->text);
    PyMem_Free(digits);
    return status;
}

static varve_status read_value(struct conversion *job, PyObject *value, const struct place *place,
                               struct json *node);

static varve_status new_child(struct conversion *job, const struct json ***link,
                              struct json **child)
{
    if (job->values_left-- == 0)
        return fail(job->err, VARVE_LIMIT, "%s: it has more than %zu values", job->what,
                    MAX_DOCUMENT_VALUES);
    *child = ARENA_NEW(job->arena, struct json);
    if (!*child)
        return fail_memory(job->err);
    **link = *child;
    *link = &(*child)->next;
    return VARVE_OK;
}

static varve_status check_depth(struct conversion *job, const struct place *place)
{
    if (place->depth == MAX_DOCUMENT_DEPTH)
        return fail(job->err, VARVE_LIMIT, "%s: it is nested more than %d deep, or holds itself",
                    job->what, MAX_DOCUMENT_DEPTH);
    return VARVE_OK;
}

static bool is_number(PyObject *value)
{
    return PyNumber_Check(value) && !PyBool_Check(value);
}

/* An integer names only a number, as in a sparse vector, since it comes back as a str. */
static varve_status keep_name(struct conversion *job, PyObject *name, PyObject *value,
                              const struct place *within, struct bytes *kept)
{
    if (PyUnicode_Check(name))
        return keep_str(job, name, within, kept);
    if (!PyIndex_Check(name) || PyBool_Check(name))
        return refuse(job, within,
                      "the names of a dict must be str, or int where they name the weights of a "
                      "sparse vector");
    OWNED *held = Py_NewRef(name);
    OWNED *digits = PyNumber_ToBase(held, 10);
    TRY(digits ? keep_str(job, digits, within, kept) : refuse_as_raised(job, within));
    if (is_number(value))
        return VARVE_OK;
    return refuse(job, &(struct place){within, *kept, 0, within->depth + 1},
                  "an int names only the weight of a sparse vector, and this is no number; other "
                  "names of a dict must be str");
}

/* `name` is NULL for an item of an array. Converting may run Python, which may change the
 * container, so the value is held meanwhile. */
static varve_status add_child(struct conversion *job, PyObject *name, PyObject *value,
                              const struct place *within, struct json *parent,
                              const struct json ***link)
{
    OWNED *held = Py_NewRef(value);
    struct json *child = NULL;
    TRY(new_child(job, link, &child));
    if (name)
        TRY(keep_name(job, name, held, within, &child->name));
    struct place place = {within, child->name, parent->count++, within->depth + 1};
    return read_value(job, held, &place, child);
}

static varve_status read_container(struct conversion *job, PyObject *container,
                                   const struct place *place, struct json *node)
{
    TRY(check_depth(job, place));
    const struct json **link = &node->first;
    node->type = PyList_Check(container) ? JSON_ARRAY : JSON_OBJECT;
    if (node->type == JSON_ARRAY) {
        for (Py_ssize_t i = 0; i < PyList_Size(container); i++)
            TRY(add_child(job, NULL, PyList_GetItem(container, i), place, node, &link));
        return VARVE_OK;
    }
    PyObject *name = NULL;
    PyObject *value = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(container, &at, &name, &value);)
        TRY(add_child(job, name, value, place, node, &link));
    return VARVE_OK;
}

static varve_status read_item(struct conversion *job, const struct array *array,
                              const uint8_t *item, const struct place *place, struct json *node)
{
    TRY(check_finite(job, array_item(array, item), place));
    buffer_reset(&job->digits);
    array_write_item(array, item, &job->digits);
    TRY(buffer_check(&job->digits, job->err));
    node->type = JSON_NUMBER;
    return keep(job, buffer_contents(&job->digits), &node->text);
}

/* The part of the array that begins at `start`, as lists nested from `axis` on. */
static varve_status read_axis(struct conversion *job, const struct array *array, int axis,
                              const uint8_t *start, const struct place *within, struct json *node)
{
    if (axis == array->dimensions)
        return read_item(job, array, start, within, node);
    TRY(check_depth(job, within));
    node->type = JSON_ARRAY;
    const struct json **link = &node->first;
    for (Py_ssize_t i = 0; i < array->shape[axis]; i++) {
        struct json *child = NULL;
        TRY(new_child(job, &link, &child));
        struct place place = {within, {0}, node->count++, within->depth + 1};
        TRY(read_axis(job, array, axis + 1, start + i * array->strides[axis], &place, child));
    }
    return VARVE_OK;
}

static varve_status read_array(struct conversion *job, PyObject *view, const struct place *place,
                               struct json *node)
{
    struct array array;
    varve_error cause;
    varve_status status = array_open(view, &array, &cause);
    if (status == VARVE_OK)
        return read_axis(job, &array, 0, array.data, place, node);
    return status == VARVE_INVALID ? refuse(job, place, cause.message)
                                   : error_copy(job->err, &cause);
}

/* Every other type is the business of varve._values. */
static varve_status read_other(struct conversion *job, PyObject *value, const struct place *place,
                               struct json *node)
{
    OWNED *plain = call_package("varve._values", "plain", "(O)", value);
    if (!plain)
        return refuse_as_raised(job, place);
    if (PyMemoryView_Check(plain))
        return read_array(job, plain, place, node);
    if (!PyBytes_Check(plain))
        return read_value(job, plain, place, node);
    node->type = JSON_NUMBER;
    return keep(job, bytes_of(PyBytes_AsString(plain)), &node->text);
}

static varve_status read_value(struct conversion *job, PyObject *value, const struct place *place,
                               struct json *node)
{
    if (PyUnicode_Check(value)) {
        node->type = JSON_STRING;
        return keep_str(job, value, place, &node->text);
    }
    if (value == Py_None || PyBool_Check(value)) {
        node->type = value == Py_None ? JSON_NULL : JSON_BOOL;
        node->text = bytes_of(value == Py_None ? "null" : value == Py_True ? "true" : "false");
        return VARVE_OK;
    }
    if (PyLong_Check(value))
        return read_int(job, value, place, node);
    /* A subclass may keep its contents, or their order, somewhere else. */
    if (PyDict_CheckExact(value) || PyList_CheckExact(value))
        return read_container(job, value, place, node);
    if (PyFloat_Check(value))
        return read_float(job, PyFloat_AsDouble(value), place, node);
    return read_other(job, value, place, node);
}

varve_status tree_from_python(PyObject *value, const char *what, struct arena *arena,
                              struct json *tree, varve_error *err)
{
    SCOPED(conversion) job = {what, arena, MAX_DOCUMENT_VALUES - 1, err, {0}};
    *tree = (struct json){0};
    return read_value(&job, value, &(struct place){0}, tree);
}
