/** A shortcut for the args of traced calls, which are many, and whose keys are literals. */
#ifndef SR_RECORD_LITERAL_ARGS_H
#define SR_RECORD_LITERAL_ARGS_H

#include <spanreel/events.h>

/** As sreel_add_args(), but knows a key by its address, so that must never hold other text. */
void sr_add_literal_args(const sreel_arg *args, size_t arg_count);

#endif
