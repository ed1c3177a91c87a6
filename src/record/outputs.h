/** The back ends that take a process's frames. Calls return 0 or an errno, one thread at a time. */
#ifndef SR_RECORD_OUTPUTS_H
#define SR_RECORD_OUTPUTS_H

#include "record/settings.h"
#include "sink/file.h"

typedef struct sr_outputs {
    bool has_file;
    sr_file_sink file;
} sr_outputs;

/** `outputs` must be zeroed. Safe in a signal handler. */
int sr_outputs_open(sr_outputs *outputs, const sr_config *config, uint64_t identity);

/** On failure no back end has taken the frame, and its events will be offered again. */
int sr_outputs_write(sr_outputs *outputs, sr_text frame);

int sr_outputs_close(sr_outputs *outputs);

/** In a forked child: lets go of what is the parent's, and leaves it as it is. */
void sr_outputs_disown(sr_outputs *outputs);

#endif
