#include "parts.h"

#include "analyze/selection.h"
#include "export/export.h"
#include "read/load.h"

#include <spanreel/analysis.h>

static void destroy(void *trace)
{
    sr_trace_free(trace);
}

const py_kind py_trace_kind = {"spanreel.Trace", destroy};

typedef struct reading {
    py_strings paths, includes, excludes;
    int keeps_args;
    long long max_memory_mb;
    long long from_ns, to_ns; /* the second is negative for the trace's end */
} reading;

static sreel_status read_trace(const reading *wanted, sreel_trace **trace, sreel_error *error)
{
    sr_selection selection = {0};
    sr_load_options options = {.skips_args = !wanted->keeps_args,
                               .max_bytes = SR_MIB(SR_MIN(wanted->max_memory_mb, UINT32_MAX))};
    sreel_status status =
        sr_selection_add(&selection, wanted->includes.items, wanted->includes.count, false, error);
    if (status == SREEL_OK)
        status = sr_selection_add(&selection, wanted->excludes.items, wanted->excludes.count, true,
                                  error);
    if (status == SREEL_OK)
        status = sr_load(wanted->paths.items, wanted->paths.count, options, trace, error);
    if (status == SREEL_OK && selection.criteria.count > 0)
        status = sr_selection_narrow(&selection, *trace, error);
    sr_selection_release(&selection);
    if (status != SREEL_OK) {
        sr_trace_free(*trace);
    } else if (wanted->from_ns > 0 || wanted->to_ns >= 0) {
        int64_t start_ns = (*trace)->start_ns;
        sr_trace_keep_window(*trace, start_ns + SR_MIN(wanted->from_ns, SR_MAX_TIME),
                             wanted->to_ns < 0 ? (*trace)->end_ns
                                               : start_ns + SR_MIN(wanted->to_ns, SR_MAX_TIME));
    }
    return status;
}

static PyObject *load(PyObject *module, PyObject *positional)
{
    (void)module;
    reading wanted = {0};
    PyObject *paths;
    PyObject *includes;
    PyObject *excludes;
    PyObject *handle = NULL;
    if (PyArg_ParseTuple(positional, "OOOpLLL", &paths, &includes, &excludes, &wanted.keeps_args,
                         &wanted.max_memory_mb, &wanted.from_ns, &wanted.to_ns) &&
        py_borrow_strings(paths, &wanted.paths) && py_borrow_strings(includes, &wanted.includes) &&
        py_borrow_strings(excludes, &wanted.excludes)) {
        sreel_trace *trace = NULL;
        sreel_error error;
        sreel_status status;
        PY_ANALYSE(status = read_trace(&wanted, &trace, &error));
        handle = status == SREEL_OK ? py_wrap(&py_trace_kind, trace, NULL) : py_raise(&error);
    }
    free(wanted.paths.items);
    free(wanted.includes.items);
    free(wanted.excludes.items);
    return handle;
}

static PyObject *save(PyObject *module, PyObject *positional)
{
    (void)module;
    PyObject *handle;
    const char *path;
    const sreel_trace *trace;
    if (!PyArg_ParseTuple(positional, "Oy", &handle, &path) ||
        !(trace = py_unwrap(&py_trace_kind, handle)))
        return NULL;
    sreel_error error;
    sreel_status status;
    PY_ANALYSE(status = sr_export(trace, path, &error));
    return py_none_or_raise(status, &error);
}

static PyObject *can_save(PyObject *module, PyObject *value)
{
    (void)module;
    const char *path;
    return PyArg_Parse(value, "y", &path)
               ? PyBool_FromLong(sr_export_check_suffix(path, NULL) == SREEL_OK)
               : NULL;
}

static PyObject *trace_info(PyObject *module, PyObject *handle)
{
    (void)module;
    const sreel_trace *trace = py_unwrap(&py_trace_kind, handle);
    if (!trace)
        return NULL;
    sreel_trace_info info = {.size = sizeof info};
    sreel_trace_get_info(trace, &info);
    return Py_BuildValue("LLK", (long long)info.origin_ns, (long long)info.duration_ns,
                         (unsigned long long)info.lost_events);
}

PyMethodDef py_trace_functions[] = {
    PY_METHOD("load", load, METH_VARARGS, NULL),
    PY_METHOD("save", save, METH_VARARGS, NULL),
    PY_METHOD("can_save", can_save, METH_O, NULL),
    PY_METHOD("trace_info", trace_info, METH_O, NULL),
    {0},
};
