/**
 * The process's one recorder. Once *armed* it takes events; its files are made by the first, so a
 * process that records nothing leaves nothing. Callers hold their thread's guard (see thread.h).
 */
#ifndef SR_RECORD_RECORDER_H
#define SR_RECORD_RECORDER_H

#include "record/recording.h"

/** The generation of a recorder that is not armed. */
#define SR_OFF UINT32_MAX

/** New at each arming. A thread compares it with its own, and so learns of a stop or a restart. */
extern SR_HIDDEN _Atomic uint32_t sr_generation;

/** `bad_setting` is a message to put in the recording, or "". */
void sr_recorder_arm(const sr_config *config, const char *bad_setting);

/** Makes the files and the background thread now. A failure disarms the recorder. */
sreel_status sr_recorder_open(sreel_error *error);

/** A reference to the recording of `generation`; NULL if that is over, or cannot be made. */
sr_recording *sr_recorder_acquire(uint32_t generation);

void sr_recorder_rename(const char *process_name);
sreel_status sr_recorder_flush(sreel_error *error);
sreel_status sr_recorder_disarm(sreel_error *error);
sreel_status sr_recorder_status(sreel_error *error);

/** The child stays armed, and makes files of its own, unless it was forked in mid-event. */
void sr_recorder_after_fork(bool in_mid_event);

#endif
