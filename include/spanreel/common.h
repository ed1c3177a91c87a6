/** What the recorder and the analysis library share: versions, errors and roles. */
#ifndef SPANREEL_COMMON_H
#define SPANREEL_COMMON_H

#define SREEL_VERSION_MAJOR 0
#define SREEL_VERSION_MINOR 1
#define SREEL_VERSION_PATCH 0

#define SREEL_API __attribute__((visibility("default")))

typedef enum sreel_status {
    SREEL_OK = 0,
    SREEL_ERR_ARGUMENT = 1, /**< a bad argument or setting */
    SREEL_ERR_STATE = 2,    /**< the call does not fit the state, such as a second start */
    SREEL_ERR_IO = 3,       /**< the system refused a file operation */
    SREEL_ERR_MEMORY = 4,
    SREEL_ERR_FORMAT = 5, /**< the input is not a trace that this version reads */
    SREEL_ERR_LIMIT = 6,  /**< the input is past a documented limit */
} sreel_status;

/** Filled in by a call that fails. Every call that takes one also accepts NULL. */
typedef struct sreel_error {
    sreel_status status;
    char message[508]; /**< one sentence that names the cause */
} sreel_error;

/** What a span or counter means to the analysis, whatever its name. */
typedef enum sreel_role {
    SREEL_ROLE_NONE = 0,
    SREEL_ROLE_WORK = 1,          /**< a pipeline stage works on an item */
    SREEL_ROLE_STEP = 2,          /**< one iteration of the main loop */
    SREEL_ROLE_WAIT_INPUT = 3,    /**< starved: nothing to work on */
    SREEL_ROLE_WAIT_OUTPUT = 4,   /**< blocked: nowhere to put the result */
    SREEL_ROLE_LAUNCH = 5,        /**< a host call that queues device work */
    SREEL_ROLE_SYNC = 6,          /**< the host waits for a device */
    SREEL_ROLE_KERNEL = 7,        /**< a device computes */
    SREEL_ROLE_COPY = 8,          /**< a device copies memory */
    SREEL_ROLE_COMMUNICATION = 9, /**< data is exchanged with other ranks */
    SREEL_ROLE_PSEUDO = 10,       /**< drawn on a timeline, but not work */
} sreel_role;

typedef enum sreel_arg_type {
    SREEL_ARG_INT = 0,
    SREEL_ARG_FLOAT = 1,
    SREEL_ARG_STRING = 2,
    SREEL_ARG_JSON = 3, /**< only read: a list, an object, a boolean or null, as a string */
} sreel_arg_type;

typedef enum sreel_track_kind {
    SREEL_TRACK_THREAD = 0, /**< a thread, or any other sequence of work on the host */
    SREEL_TRACK_STREAM = 1, /**< a stream or queue of a device */
    SREEL_TRACK_ASYNC = 2,  /**< only read: async spans */
} sreel_track_kind;

#endif
