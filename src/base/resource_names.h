/**
 * What the recorder calls a process's resources, and the report looks for. See docs/resources.md.
 */
#ifndef SR_BASE_RESOURCE_NAMES_H
#define SR_BASE_RESOURCE_NAMES_H

/* Counters of an amount. */
#define SR_RESIDENT_BYTES "sreel.resident_bytes"
#define SR_ANONYMOUS_BYTES "sreel.anonymous_bytes"
#define SR_PROPORTIONAL_BYTES "sreel.proportional_bytes"
#define SR_DEVICE_BYTES "sreel.device_bytes"
#define SR_ALL_DEVICES_BYTES "sreel.all_devices_bytes"

/* As args of a span, an amount has these endings. */
#define SR_BEFORE_SUFFIX ".before"
#define SR_AFTER_SUFFIX ".after"

/* Counters of a running total. As args of a span, they are what its thread added. */
#define SR_MINOR_FAULTS "sreel.minor_faults"
#define SR_MAJOR_FAULTS "sreel.major_faults"
#define SR_READ_BYTES "sreel.read_bytes"
#define SR_WRITTEN_BYTES "sreel.written_bytes"
#define SR_IO_WAIT_NS "sreel.io_wait_ns"
#define SR_RUN_QUEUE_NS "sreel.run_queue_ns"
#define SR_THROTTLED_NS "sreel.throttled_ns"

/* An instant: a sample found its thread waiting on the disk. Its SR_IO_WAIT_NS is its weight. */
#define SR_DISK_WAIT "sreel.disk_wait"

#endif
