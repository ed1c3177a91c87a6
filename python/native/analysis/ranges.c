#include "parts.h"

#include <spanreel/ranges.h>

static void destroy(void *ranges)
{
    sreel_ranges_free(ranges);
}

static const py_kind ranges_kind = {"spanreel.Ranges", destroy};

static PyObject *find_ranges(PyObject *module, PyObject *handle)
{
    (void)module;
    const sreel_trace *trace = py_unwrap(&py_trace_kind, handle);
    if (!trace)
        return NULL;
    sreel_ranges *ranges;
    sreel_error error;
    sreel_status status;
    PY_ANALYSE(status = sreel_ranges_create(trace, &ranges, &error));
    return status == SREEL_OK ? py_wrap(&ranges_kind, ranges, handle) : py_raise(&error);
}

static PyObject *range_list(PyObject *module, PyObject *handle)
{
    (void)module;
    const sreel_ranges *ranges = py_unwrap(&ranges_kind, handle);
    PyObject *list = ranges ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < sreel_num_ranges(ranges); i++) {
        const char *name = sreel_range_name(ranges, i); /* which may be cut inside a character */
        py_append(&list, Py_BuildValue(
                             "Nn", PyUnicode_DecodeUTF8(name, (Py_ssize_t)strlen(name), "replace"),
                             (Py_ssize_t)sreel_num_actions(ranges, i)));
    }
    return list;
}

static PyObject *list_args(const sreel_trace *trace, uint64_t args)
{
    PyObject *list = PyList_New(0);
    sreel_arg_info arg = {.size = sizeof arg};
    for (size_t i = 0; list && sreel_trace_get_arg(trace, args, i, &arg); i++)
        py_append(&list, arg.type == SREEL_ARG_INT
                             ? Py_BuildValue("sL", arg.key, (long long)arg.integer)
                         : arg.type == SREEL_ARG_FLOAT ? Py_BuildValue("sd", arg.key, arg.real)
                                                       : Py_BuildValue("ss", arg.key, arg.string));
    return list;
}

static PyObject *action(PyObject *module, PyObject *positional)
{
    (void)module;
    PyObject *handle;
    Py_ssize_t range;
    Py_ssize_t index;
    const sreel_ranges *ranges;
    if (!PyArg_ParseTuple(positional, "Onn", &handle, &range, &index) ||
        !(ranges = py_unwrap(&ranges_kind, handle)))
        return NULL;
    sreel_action_info info = {.size = sizeof info};
    if (!sreel_action_by_idx(ranges, (size_t)range, (size_t)index, &info))
        return PyErr_Format(PyExc_IndexError, "range %zd has no action %zd", range, index);
    const sreel_trace *trace = py_unwrap(&py_trace_kind, PyCapsule_GetContext(handle));
    return Py_BuildValue("ssLLN", info.name, info.op, (long long)info.start_ns,
                         (long long)info.duration_ns, list_args(trace, info.metrics));
}

static PyObject *list_selected(const sreel_ranges *ranges, size_t range,
                               const char *const *includes, const char *const *excludes)
{
    size_t count = sreel_num_actions(ranges, range);
    bool *selected = calloc(count + 1, sizeof *selected);
    if (!selected)
        return PyErr_NoMemory();
    sreel_error error;
    sreel_status status;
    PY_ANALYSE(status = sreel_actions_by_nvtx(ranges, range, includes, excludes, selected, &error));
    PyObject *list = status == SREEL_OK ? PyList_New(0) : py_raise(&error);
    for (size_t i = 0; list && i < count; i++)
        if (selected[i])
            py_append(&list, PyLong_FromSize_t(i));
    free(selected);
    return list;
}

static PyObject *actions_by_nvtx(PyObject *module, PyObject *positional)
{
    (void)module;
    PyObject *handle;
    Py_ssize_t range;
    py_strings includes = {0};
    py_strings excludes = {0};
    const sreel_ranges *ranges;
    PyObject *list = NULL;
    if (PyArg_ParseTuple(positional, "OnO&O&", &handle, &range, py_borrow_strings, &includes,
                         py_borrow_strings, &excludes) &&
        (ranges = py_unwrap(&ranges_kind, handle)))
        list = list_selected(ranges, (size_t)range, includes.items, excludes.items);
    free(includes.items);
    free(excludes.items);
    return list;
}

PyMethodDef py_range_functions[] = {
    PY_METHOD("ranges", find_ranges, METH_O, NULL),
    PY_METHOD("range_list", range_list, METH_O, NULL),
    PY_METHOD("action", action, METH_VARARGS, NULL),
    PY_METHOD("actions_by_nvtx", actions_by_nvtx, METH_VARARGS, NULL),
    {0},
};
