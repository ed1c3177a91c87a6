#include "parts.h"

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "spanreel._record", .m_size = -1};

PyMODINIT_FUNC PyInit__record(void);

PyMODINIT_FUNC PyInit__record(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && !(py_add_spans(module) && py_add_events(module) && py_add_sessions(module) &&
                    py_add_frameworks(module)))
        Py_CLEAR(module);
    return module;
}
