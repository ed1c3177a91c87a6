/** Arrow's C stream interface. Its specification fixes these structs, for projects to declare. */
#ifndef PY_ANALYSIS_ARROW_H
#define PY_ANALYSIS_ARROW_H

#include "columns.h"

typedef struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
} ArrowSchema;

typedef struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
} ArrowArray;

typedef struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
} ArrowArrayStream;

/** A consumer may let go of its stream on any thread, long after Python has dropped the table. */
typedef struct py_shared_table {
    py_columns columns;
    _Atomic size_t users;
} py_shared_table;

void py_let_go_of_table(py_shared_table *table);

/** A column that has text is text, and else one that has a real is real. False: out of memory. */
bool py_open_stream(py_shared_table *table, ArrowArrayStream *stream);

#endif
