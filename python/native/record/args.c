#include "event.h"

static const char *keep_text(py_args *args, PyObject *value)
{
    PyObject *text = PyObject_Str(value);
    PyObject *bytes = text ? py_encode(text) : NULL;
    const char *kept =
        bytes && PyList_Append(args->texts, bytes) == 0 ? PyBytes_AsString(bytes) : NULL;
    Py_XDECREF(text);
    Py_XDECREF(bytes);
    return kept;
}

bool py_convert_number(PyObject *value, sreel_arg *arg)
{
    if (PyIndex_Check(value))
        *arg = sreel_int(NULL, PyLong_AsLongLong(value));
    else if (PyType_GetSlot(Py_TYPE(value), Py_nb_float))
        *arg = sreel_float(NULL, PyFloat_AsDouble(value));
    else
        return false;
    bool is_number = !PyErr_Occurred();
    PyErr_Clear();
    return is_number;
}

static bool convert(py_args *args, PyObject *key, PyObject *value)
{
    sreel_arg *arg = &args->items[args->count++];
    if (!py_convert_number(value, arg)) {
        *arg = sreel_string(NULL, keep_text(args, value));
        if (!arg->value.string)
            return false;
    }
    arg->key = keep_text(args, key);
    return arg->key;
}

bool py_convert_args(PyObject *dict, py_args *args)
{
    *args = (py_args){0};
    if (!dict)
        return true;
    /* A copy, since a value's __str__ could change the dict. */
    PyObject *pairs = args->texts = PyDict_Items(dict);
    if (!pairs)
        return false;
    Py_ssize_t count = PyList_Size(pairs);
    args->items = PyMem_Calloc((size_t)count, sizeof *args->items);
    bool ok = args->items;
    if (!ok)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        PyObject *pair = PyList_GetItem(pairs, i);
        ok = convert(args, PyTuple_GetItem(pair, 0), PyTuple_GetItem(pair, 1));
    }
    return ok;
}

void py_release_args(py_args *args)
{
    PyMem_Free(args->items);
    Py_XDECREF(args->texts);
}
