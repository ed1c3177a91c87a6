/** What both extensions need of Python. */
#ifndef PY_BINDING_H
#define PY_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/macros.h"

#include <spanreel/common.h>

/** A row of a PyMethodDef table. */
#define PY_METHOD(name, function, flags, doc)                                                      \
    {                                                                                              \
        name, (PyCFunction)(void (*)(void))(function), flags, doc                                  \
    }

/** Runs a statement while other Python threads run. It must not touch a Python object. */
#define PY_WITHOUT_GIL(...)                                                                        \
    do {                                                                                           \
        PyThreadState *thread_state = PyEval_SaveThread();                                         \
        __VA_ARGS__;                                                                               \
        PyEval_RestoreThread(thread_state);                                                        \
    } while (0)

/** Raises the built-in exception that fits the error's status, and returns NULL. */
PyObject *py_raise(const sreel_error *error);

/** None, or else the error raised. */
PyObject *py_none_or_raise(sreel_status status, const sreel_error *error);

/** Raises a TypeError, "WHAT must be WANTED, not TYPE", and returns NULL. */
PyObject *py_raise_type(const char *what, const char *wanted, PyObject *given);

/** Ends a tp_dealloc: frees the object, and lets go of its type. */
void py_free(PyObject *self);

#endif
