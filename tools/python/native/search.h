/* The extension's calls that take a request, and those that read what it found. _native.pyi
 * describes them. */
#pragma once

#include "tools/python/native/bridge.h"

/* Once, before any search. False if it has set an exception. */
bool search_intern_names(void);

PyObject *search_run(PyObject *module, PyObject *arguments);
PyObject *search_document(PyObject *module, PyObject *arguments);
PyObject *search_reply(PyObject *module, PyObject *object);
PyObject *search_select(PyObject *module, PyObject *arguments);
PyObject *search_next_documents(PyObject *module, PyObject *object);
