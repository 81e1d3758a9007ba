/* A Python object that owns one of the library's. A call that lets go of the GIL borrows it first,
 * so a close from another thread only marks it, and the last borrower frees it. The GIL guards the
 * mark and the count. */
#pragma once

#include "tools/python/native/bridge.h"

enum handle_kind {
    HANDLE_READER,
    HANDLE_SNAPSHOT,
    HANDLE_RESULTS,
    HANDLE_ITERATOR,
};

struct handle {
    PyObject base;
    enum handle_kind kind;
    void *pointer;
    unsigned borrowers;
    bool is_closed;
};

/* Adds the type to the module; false with an exception if it cannot. */
bool handle_register(PyObject *module);

/* Takes over `pointer`, even if it fails. */
PyObject *handle_new(enum handle_kind kind, void *pointer);

/* NULL with an exception if `object` is closed, or is no handle of that kind. The caller's own
 * reference to `object` must outlast the loan. */
struct handle *handle_borrow(PyObject *object, enum handle_kind kind);
void handle_return(struct handle *handle);
DEFINE_AUTO(handle, handle_return)

bool handle_is(PyObject *object, enum handle_kind kind);
