/* What every file of the extension needs: Python's stable interface, cleanup of its objects, and
 * failures as exceptions. Python.h must come before any other header. */
#pragma once

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "io/base/cleanup.h"
#include "io/base/error.h"

static inline void reference_cleanup(PyObject **object)
{
    Py_XDECREF(*object);
}

/* A reference that is given up at the end of the scope. */
#define OWNED CLEANUP(reference_cleanup) PyObject

static inline void relock_cleanup(PyThreadState **thread)
{
    PyEval_RestoreThread(*thread);
}

/* Lets other threads run Python until the end of the scope. */
#define WITHOUT_GIL() CLEANUP(relock_cleanup) PyThreadState *paused_thread = PyEval_SaveThread()

/* Runs one call of the library without the GIL. */
#define UNLOCKED(call) \
    __extension__({    \
        WITHOUT_GIL(); \
        (call);        \
    })

/* For a call of Python's that has set an exception, which raise_error will leave as it is. */
#define fail_python(err) fail(err, VARVE_CANCELLED, "an exception is pending")

/* Raises the exception for the error's status, and returns NULL. */
PyObject *raise_error(const varve_error *error);

/* Calls a function of one of the package's modules, with arguments as for Py_BuildValue. */
PyObject *call_package(const char *module, const char *function, const char *format, ...);

/* Makes a str of a string that the library returned, and frees that. */
PyObject *take_string(char *string);
