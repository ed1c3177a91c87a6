#include "parts.h"

static void destroy(PyObject *handle)
{
    const py_kind *kind = (const py_kind *)PyCapsule_GetName(handle);
    kind->destroy(py_unwrap(kind, handle));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(handle));
}

PyObject *py_wrap(const py_kind *kind, void *object, PyObject *parent)
{
    PyObject *handle = PyCapsule_New(object, kind->name, destroy);
    if (handle)
        PyCapsule_SetContext(handle, Py_XNewRef(parent));
    else
        kind->destroy(object);
    return handle;
}

bool py_borrow_strings(PyObject *tuple, py_strings *strings)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return false;
    if (!SR_RESERVE(strings, (size_t)count + 1))
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &strings->items[strings->count++]))
            return false;
    strings->items[strings->count] = NULL;
    return true;
}

PyObject *py_capture(void (*write)(sr_output *out, const void *subject), const void *subject)
{
    sr_bytes bytes = {0};
    sr_output out = {.memory = &bytes};
    PY_ANALYSE(write(&out, subject); sr_output_spill(&out, "", 0));
    PyObject *text = out.failure ? PyErr_NoMemory()
                                 : PyUnicode_DecodeUTF8(bytes.items, (Py_ssize_t)bytes.count,
                                                        "backslashreplace");
    free(bytes.items);
    return text;
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "spanreel._analysis",
                                 .m_size = -1};

PyMODINIT_FUNC PyInit__analysis(void);

PyMODINIT_FUNC PyInit__analysis(void)
{
    PyMethodDef *const parts[] = {py_trace_functions, py_table_functions, py_report_functions,
                                  py_fleet_functions};
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < SR_COUNTOF(parts); i++)
        if (PyModule_AddFunctions(module, parts[i]) != 0)
            Py_CLEAR(module);
    return module;
}
