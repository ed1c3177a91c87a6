/** The events that one call records. Each checks its arguments with or without a recording. */
#include "event.h"
#include "parts.h"

/** The site to record at, or NULL if there is an exception or no recording. */
static sreel_site *prepare(const py_event *event, py_args *args)
{
    if (!py_check_name(event->label.name) || !sreel_is_recording())
        return NULL;
    py_introduce_thread();
    return !event->args || py_convert_args(event->args, args) ? py_site(&event->label) : NULL;
}

static PyObject *finish(py_event *event, py_args *args)
{
    if (event->args) {
        py_release_args(args);
        Py_DECREF(event->args);
    }
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *instant(PyObject *module, PY_FAST_PARAMETERS)
{
    (void)module;
    static const py_signature signature = {{"name"}, 1, 1, true};
    py_event event;
    if (!py_parse_event(PY_CALL("instant"), &signature, &event))
        return NULL;
    py_args args = {0};
    sreel_site *site = prepare(&event, &args);
    if (site)
        sreel_instant(site, args.items, args.count);
    return finish(&event, &args);
}

static PyObject *counter(PyObject *module, PY_FAST_PARAMETERS)
{
    (void)module;
    static const py_signature signature = {{"name", "value"}, 2, 2, false};
    py_event event;
    if (!py_parse_event(PY_CALL("counter"), &signature, &event))
        return NULL;
    sreel_arg sample;
    if (!py_convert_number(event.values[1], &sample)) {
        sample = sreel_float(NULL, PyFloat_AsDouble(event.values[1]));
        if (PyErr_Occurred())
            return NULL;
    }
    sreel_site *site = prepare(&event, NULL);
    if (site && sample.type == SREEL_ARG_INT)
        sreel_counter_int(site, sample.value.integer);
    else if (site)
        sreel_counter_float(site, sample.value.real);
    return finish(&event, NULL);
}

static PyObject *queue_depth(PyObject *module, PY_FAST_PARAMETERS)
{
    (void)module;
    static const py_signature signature = {{"queue", "depth", "capacity"}, 2, 3, false};
    py_event event;
    int64_t depth = 0;
    int64_t capacity = 0;
    if (!py_parse_event(PY_CALL("queue_depth"), &signature, &event) ||
        !py_parse_integer(event.values[1], "depth", 0, INT64_MAX, &depth) ||
        !py_parse_integer(event.values[2], "capacity", 0, INT64_MAX, &capacity))
        return NULL;
    sreel_site *site = prepare(&event, NULL);
    if (site)
        sreel_queue_depth(site, depth, capacity);
    return finish(&event, NULL);
}

static PyObject *flow(const py_call *call, sreel_flow_phase phase)
{
    static const py_signature signature = {{"name", "id"}, 2, 2, false};
    py_event event;
    if (!py_parse_event(call, &signature, &event))
        return NULL;
    uint64_t id = PyLong_AsUnsignedLongLongMask(event.values[1]);
    sreel_site *site = PyErr_Occurred() ? NULL : prepare(&event, NULL);
    if (site)
        sreel_flow(site, id, phase);
    return finish(&event, NULL);
}

static PyObject *flow_begin(PyObject *module, PY_FAST_PARAMETERS)
{
    (void)module;
    return flow(PY_CALL("flow_begin"), SREEL_FLOW_PHASE_BEGIN);
}

static PyObject *flow_step(PyObject *module, PY_FAST_PARAMETERS)
{
    (void)module;
    return flow(PY_CALL("flow_step"), SREEL_FLOW_PHASE_STEP);
}

static PyObject *flow_end(PyObject *module, PY_FAST_PARAMETERS)
{
    (void)module;
    return flow(PY_CALL("flow_end"), SREEL_FLOW_PHASE_END);
}

/** From a spanreel.Track, which keeps the name alive. */
static bool parse_track(PyObject *value, sreel_track *track)
{
    if (!value)
        return true;
    if (!PyTuple_Check(value))
        return py_raise_type("track", "a Track", value);
    PyObject *given_device;
    long long tid;
    long long pid;
    int64_t device = 0;
    if (!PyArg_ParseTuple(value, "sLOL:Track", &track->name, &tid, &given_device, &pid))
        return false;
    bool is_stream = given_device != Py_None;
    bool ok = !is_stream || py_parse_integer(given_device, "device", 0, UINT16_MAX, &device);
    *track = (sreel_track){
        track->name,      pid, tid, is_stream ? SREEL_TRACK_STREAM : SREEL_TRACK_THREAD,
        (uint16_t)device, 0};
    return ok;
}

static PyObject *record_span(PyObject *module, PY_FAST_PARAMETERS)
{
    (void)module;
    static const py_signature signature = {
        {"name", "start_ns", "duration_ns", "track", "role"}, 3, 3, true};
    py_event event;
    if (!py_parse_event(PY_CALL("record_span"), &signature, &event))
        return NULL;
    int64_t start_ns = 0;
    int64_t duration_ns = 0;
    sreel_track track = {0};
    bool ok = py_parse_integer(event.values[1], "start_ns", INT64_MIN, INT64_MAX, &start_ns) &&
              py_parse_integer(event.values[2], "duration_ns", 0, INT64_MAX, &duration_ns) &&
              parse_track(event.values[3], &track) &&
              py_parse_role(event.values[4], &event.label.role);
    py_args args = {0};
    sreel_site *site = ok ? prepare(&event, &args) : NULL;
    if (site)
        sreel_span(site, event.values[3] ? &track : NULL, start_ns, duration_ns, args.items,
                   args.count);
    return finish(&event, &args);
}

static PyMethodDef functions[] = {
    PY_METHOD("instant", instant, PY_FAST, "Records a moment. Other keywords are its args."),
    PY_METHOD("counter", counter, PY_FAST, "Records a sample of a counter."),
    PY_METHOD("queue_depth", queue_depth, PY_FAST, "Records how full a queue is."),
    PY_METHOD("flow_begin", flow_begin, PY_FAST, "Begins an arrow, at the span around the call."),
    PY_METHOD("flow_step", flow_step, PY_FAST, "Leads the arrow of this name and id through here."),
    PY_METHOD("flow_end", flow_end, PY_FAST, "Ends the arrow of this name and id here."),
    PY_METHOD("record_span", record_span, PY_FAST,
              "Records a span that was timed elsewhere, on the clock of time.monotonic_ns()."),
    PY_METHOD("set_thread_name", py_set_thread_name, METH_O, "Names the calling thread."),
    {0},
};

bool py_add_events(PyObject *module)
{
    return PyModule_AddFunctions(module, functions) == 0;
}
