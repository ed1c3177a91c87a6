#include "parts.h"

#include "export/report_json.h"

static void destroy(void *report)
{
    sreel_report_free(report);
}

static const py_kind report_kind = {"spanreel.Report", destroy};

static PyObject *report(PyObject *module, PyObject *handle)
{
    (void)module;
    const sreel_trace *trace = py_unwrap(&py_trace_kind, handle);
    if (!trace)
        return NULL;
    sreel_report *made;
    sreel_error error;
    sreel_status status;
    PY_ANALYSE(status = sreel_report_create(trace, &made, &error));
    return status == SREEL_OK ? py_wrap(&report_kind, made, handle) : py_raise(&error);
}

static void put_json(sr_output *out, const void *subject)
{
    sr_put_report_json(out, subject);
}

static PyObject *report_json(PyObject *module, PyObject *handle)
{
    (void)module;
    const sreel_report *made = py_unwrap(&report_kind, handle);
    return made ? py_capture(put_json, made) : NULL;
}

PyMethodDef py_report_functions[] = {
    PY_METHOD("report", report, METH_O, NULL),
    PY_METHOD("report_json", report_json, METH_O, NULL),
    {0},
};
