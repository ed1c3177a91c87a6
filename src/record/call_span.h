/** A quick path for the span of a traced call, which has many args. */
#ifndef SR_RECORD_CALL_SPAN_H
#define SR_RECORD_CALL_SPAN_H

#include <spanreel/events.h>

struct sr_thread;

/** As sreel_begin(). Returns the thread, since finding it again would cost an indirect call. */
struct sr_thread *sr_call_span_begin(sreel_site *site);

/** As sreel_add_args() and sreel_end(). A key is known by its address, so it must be a literal. */
void sr_call_span_end(struct sr_thread *thread, const sreel_arg *args, size_t arg_count);

#endif
