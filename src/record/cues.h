/** Cues: the spans that open and close the capture window, for `steps` and `capture_range`. */
#ifndef SR_RECORD_CUES_H
#define SR_RECORD_CUES_H

#include "record/settings.h"

#include <spanreel/events.h>

typedef enum sr_cue {
    SR_NO_CUE,
    SR_CUE_UNWANTED, /* a step before or after those that are wanted: it is not recorded */
    SR_CUE_HOLDS,    /* it keeps the window open, and sr_cue_end() must hear of its end */
} sr_cue;

void sr_cues_arm(const sr_config *config);
void sr_cues_after_fork(void);

/** The site's own role, or that of a step if it has none and `step_name` names it. */
uint16_t sr_role_of(const sreel_site *site);

bool sr_is_cue(const sreel_site *site);

/** Counts the begin of any span, and opens the window if it is the cue for that. */
sr_cue sr_cue_begin(const sreel_site *site);
void sr_cue_end(void);

#endif
