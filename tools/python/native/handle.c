#include "tools/python/native/handle.h"

#include <varve/reader.h>

static PyTypeObject *handle_type;

static const char *const kind_names[] = {
    [HANDLE_READER] = "reader",
    [HANDLE_SNAPSHOT] = "snapshot",
    [HANDLE_RESULTS] = "answer",
    [HANDLE_ITERATOR] = "iterator",
};

static void release(enum handle_kind kind, void *pointer)
{
    if (kind == HANDLE_RESULTS) {
        varve_results_free(pointer);
        return;
    }
    /* The others may unmap files, wait for the reader's lock, or join its follower. */
    WITHOUT_GIL();
    if (kind == HANDLE_READER)
        varve_reader_close(pointer);
    else if (kind == HANDLE_SNAPSHOT)
        varve_snapshot_release(pointer);
    else
        varve_iterator_free(pointer);
}

static void release_if_due(struct handle *handle)
{
    if (handle->is_closed && handle->borrowers == 0 && handle->pointer)
        release(handle->kind, TAKE(handle->pointer));
}

static PyObject *close_handle(PyObject *object, PyObject *unused)
{
    (void)unused;
    struct handle *handle = (struct handle *)object;
    handle->is_closed = true;
    release_if_due(handle);
    return Py_NewRef(Py_None);
}

static void free_handle(PyObject *object)
{
    Py_DECREF(close_handle(object, NULL));
    PyObject_Free(object);
    Py_DECREF(handle_type);
}

bool handle_register(PyObject *module)
{
    static PyMethodDef methods[] = {{"close", close_handle, METH_NOARGS, NULL}, {0}};
    static PyType_Slot slots[] = {{Py_tp_dealloc, free_handle}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        .name = "varve._native.Handle",
        .basicsize = sizeof(struct handle),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_type && PyModule_AddType(module, handle_type) == 0;
}

PyObject *handle_new(enum handle_kind kind, void *pointer)
{
    struct handle *handle = (struct handle *)PyType_GenericAlloc(handle_type, 0);
    if (!handle) {
        release(kind, pointer);
        return NULL;
    }
    handle->kind = kind;
    handle->pointer = pointer;
    return &handle->base;
}

bool handle_is(PyObject *object, enum handle_kind kind)
{
    return Py_IS_TYPE(object, handle_type) && ((struct handle *)object)->kind == kind;
}

struct handle *handle_borrow(PyObject *object, enum handle_kind kind)
{
    if (!handle_is(object, kind)) {
        PyErr_Format(PyExc_TypeError, "expected the handle of a %s", kind_names[kind]);
        return NULL;
    }
    struct handle *handle = (struct handle *)object;
    if (handle->is_closed) {
        OWNED *exception = call_package("varve.errors", "closed_error", "(s)", kind_names[kind]);
        if (exception)
            PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        return NULL;
    }
    handle->borrowers++;
    return handle;
}

void handle_return(struct handle *handle)
{
    handle->borrowers--;
    release_if_due(handle);
}
