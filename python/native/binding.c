#include "binding.h"

#include <string.h>

static PyObject *exception_for(sreel_status status)
{
    switch (status) {
    case SREEL_ERR_STATE:
        return PyExc_RuntimeError;
    case SREEL_ERR_IO:
        return PyExc_OSError;
    case SREEL_ERR_MEMORY:
        return PyExc_MemoryError;
    default:
        return PyExc_ValueError;
    }
}

PyObject *py_raise(const sreel_error *error)
{
    /* A path in it may hold any byte, or be cut inside a character. */
    PyObject *message = PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message),
                                             "backslashreplace");
    if (message)
        PyErr_SetObject(exception_for(error->status), message);
    Py_XDECREF(message);
    return NULL;
}

PyObject *py_none_or_raise(sreel_status status, const sreel_error *error)
{
    return status == SREEL_OK ? Py_NewRef(Py_None) : py_raise(error);
}

PyObject *py_raise_type(const char *what, const char *wanted, PyObject *given)
{
    PyObject *type = PyType_GetName(Py_TYPE(given));
    if (type)
        PyErr_Format(PyExc_TypeError, "%s must be %s, not %U", what, wanted, type);
    Py_XDECREF(type);
    return NULL;
}

void py_free(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF((PyObject *)type);
}
