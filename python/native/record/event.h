/**
 * From the arguments of a Python call to the site and args of an event. All of it needs the GIL.
 */
#ifndef PY_RECORD_EVENT_H
#define PY_RECORD_EVENT_H

#include "binding.h"

#include <spanreel/events.h>

#include <stdbool.h>

/** A call, as METH_FASTCALL gives it. */
typedef struct py_call {
    const char *function;
    PyObject *const *values;
    Py_ssize_t count;   /* of those given by position */
    PyObject *keywords; /* a tuple of the others' names, or NULL */
} py_call;

#define PY_FAST_PARAMETERS PyObject *const *values, Py_ssize_t count, PyObject *keywords
#define PY_CALL(function) (&(py_call){function, values, count, keywords})
#define PY_FAST (METH_FASTCALL | METH_KEYWORDS)

/** What an event is called, and how it is filtered. */
typedef struct py_label {
    PyObject *name;
    PyObject *category; /* may be NULL */
    uint8_t channel;
    uint8_t level;
    uint16_t role;
} py_label;

/** What a function takes beside the keywords `category`, `channel` and `level`. */
typedef struct py_signature {
    const char *names[7]; /* ends with NULL. The first is the event's name, and is no keyword */
    int required;
    int positional;
    bool takes_args; /* other keywords are the event's args */
} py_signature;

typedef struct py_event {
    py_label label;      /* borrowed from the call */
    PyObject *values[6]; /* the same, by the signature's names. NULL: absent, or None */
    PyObject *args;      /* a dict that the caller must release, or NULL */
} py_event;

/** False, with an exception, on failure. The name is left for py_check_name(). */
bool py_parse_event(const py_call *call, const py_signature *signature, py_event *event);

bool py_check_name(PyObject *name);

/** Leaves `number` as it is if there is no `value`. */
bool py_parse_integer(PyObject *value, const char *what, int64_t least, int64_t most,
                      int64_t *number);

/** The same. */
bool py_parse_role(PyObject *value, uint16_t *role);

/** Bytes for the recorder, in which a lone surrogate is an escape. */
PyObject *py_encode(PyObject *text);

/** Valid until any Python code runs. NULL, with an exception, on failure. */
sreel_site *py_site(const py_label *label);

/** False, with no exception, if it is no number that 64 bits hold. NumPy's scalars are numbers. */
bool py_convert_number(PyObject *value, sreel_arg *arg);

typedef struct py_args {
    sreel_arg *items;
    size_t count;
    PyObject *texts; /* a list that keeps their keys and strings alive */
} py_args;

/** `dict` may be NULL. Release the args whether or not this fails. */
bool py_convert_args(PyObject *dict, py_args *args);
void py_release_args(py_args *args);

/** A number that is new for each recording, and in a forked child. 0: none is running. */
static inline uint32_t py_current_recording(void)
{
    return __atomic_load_n(&sreel_recording_, __ATOMIC_RELAXED);
}

/** The calling thread's id. At its first event of a recording, it gets its name from Python. */
int32_t py_introduce_thread(void);

/** Names the thread, for good. */
PyObject *py_set_thread_name(PyObject *module, PyObject *name);

#endif
