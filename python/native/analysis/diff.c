#include "parts.h"

#include "export/diff_json.h"
#include "export/text/diff.h"

static bool add_run(sr_diff *diff, sr_side side, PyObject *handle)
{
    const sreel_trace *trace = py_unwrap(&py_trace_kind, handle);
    if (!trace)
        return false;
    sreel_error error;
    sreel_status status;
    PY_ANALYSE(status = sr_diff_add_run(diff, side, trace, &error));
    if (status != SREEL_OK)
        return py_raise(&error);
    return SR_LAST(&diff->sides[side].runs).calls > 0 ||
           PyErr_Format(PyExc_ValueError, "run %zu of %s has no finished span to compare",
                        diff->sides[side].runs.count, sr_side_name(side));
}

/** From an iterator, so that only one trace need be in memory at a time. */
static bool add_runs(sr_diff *diff, sr_side side, PyObject *handles)
{
    if (!PyIter_Check(handles))
        return py_raise_type("the runs", "an iterator", handles);
    for (PyObject *handle; !PyErr_Occurred() && (handle = PyIter_Next(handles));) {
        add_run(diff, side, handle);
        Py_DECREF(handle);
    }
    if (!PyErr_Occurred() && diff->sides[side].runs.count == 0)
        PyErr_Format(PyExc_ValueError, "%s has no run", sr_side_name(side));
    return !PyErr_Occurred();
}

static void put_json(sr_output *out, const void *view)
{
    sr_put_diff_json(out, view, SR_UNCUT);
}

static void print_text(FILE *stream, const void *view)
{
    sr_print_diff(stream, view);
}

/** A negative limit asks for no check. */
static PyObject *compare(sr_diff *diff, sr_diff_options options, const char *stat, double limit)
{
    sr_gate gate = {0};
    sreel_error error;
    sreel_status status;
    PY_ANALYSE(status = sr_diff_compare(diff, options, &error));
    if (status == SREEL_OK && limit >= 0)
        PY_ANALYSE(status = sr_diff_check(diff, limit, &gate, &error));
    sr_diff_view view = {diff, stat, limit >= 0 ? &gate : NULL};
    return status == SREEL_OK ? py_capture_forms(put_json, print_text, &view) : py_raise(&error);
}

static PyObject *diff_runs(PyObject *module, PyObject *positional)
{
    (void)module;
    PyObject *runs[SR_SIDES];
    const char *stat;
    py_strings only = {0};
    double limit;
    sr_statistic statistic = SR_MEDIAN;
    sr_diff diff = {0};
    bool ok = PyArg_ParseTuple(positional, "OOsO&d", &runs[SR_BEFORE], &runs[SR_AFTER], &stat,
                               py_borrow_strings, &only, &limit);
    ok =
        ok && (sr_parse_statistic(stat, &statistic) ||
               PyErr_Format(PyExc_ValueError, "stat takes " SR_STATISTIC_NAMES ", not '%s'", stat));
    for (sr_side side = 0; ok && side < SR_SIDES; side++)
        ok = add_runs(&diff, side, runs[side]);
    PyObject *forms =
        ok ? compare(&diff, (sr_diff_options){statistic, only.items, only.count}, stat, limit)
           : NULL;
    sr_diff_release(&diff);
    free(only.items);
    return forms;
}

PyMethodDef py_diff_functions[] = {
    PY_METHOD("diff", diff_runs, METH_VARARGS, NULL),
    {0},
};
