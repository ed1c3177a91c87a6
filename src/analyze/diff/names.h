/** Which names a comparison is about. */
#ifndef SR_ANALYZE_DIFF_NAMES_H
#define SR_ANALYZE_DIFF_NAMES_H

#include "analyze/diff/diff.h"

/** Groups every run's calls under names that are folded alike. False: out of memory. */
bool sr_diff_align_names(sr_diff *diff);

/** Adds a change, with only its name, for each name that has calls and that the options choose. */
sreel_status sr_diff_choose_names(sr_diff *diff, sreel_error *error);

#endif
