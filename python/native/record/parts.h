/** The parts of spanreel._record. Each adds its names to the module; false on failure. */
#ifndef PY_RECORD_PARTS_H
#define PY_RECORD_PARTS_H

#include "binding.h"

#include <stdbool.h>

bool py_add_spans(PyObject *module);
bool py_add_events(PyObject *module);
bool py_add_sessions(PyObject *module);
bool py_add_frameworks(PyObject *module);

/** Whether the program has made a step of its own, at any time. */
extern bool py_has_marked_steps;

#endif
