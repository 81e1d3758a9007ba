#include "tools/python/native/bridge.h"

#include <varve/reader.h>

PyObject *call_package(const char *module, const char *function, const char *format, ...)
{
    OWNED *imported = PyImport_ImportModule(module);
    OWNED *callable = imported ? PyObject_GetAttrString(imported, function) : NULL;
    if (!callable)
        return NULL;
    va_list values;
    va_start(values, format);
    OWNED *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    return arguments ? PyObject_CallObject(callable, arguments) : NULL;
}

PyObject *raise_error(const varve_error *error)
{
    if (PyErr_Occurred())
        return NULL;
    OWNED *exception =
        call_package("varve.errors", "error_of_status", "(is)", error->status, error->message);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    return NULL;
}

PyObject *take_string(char *string)
{
    PyObject *text = PyUnicode_FromString(string);
    varve_free(string);
    return text;
}
