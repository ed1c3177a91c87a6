/** The names of what spanreel itself puts in a trace, for those who write and who read it. */
#ifndef SR_BASE_OWN_LABELS_H
#define SR_BASE_OWN_LABELS_H

#define SR_OWN_CATEGORY "spanreel"

/* A pseudo-span: nothing was recorded during it. */
#define SR_PAUSE "capture paused"

/* An instant: events from before it are missing. */
#define SR_CUTOFF "older events are gone"

#endif
