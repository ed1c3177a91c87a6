#ifndef SR_ANALYZE_SELECT_H
#define SR_ANALYZE_SELECT_H

#include <stddef.h>
#include <stdint.h>

/** The smallest value that `percent` of them do not exceed. Reorders them; takes linear time. */
int64_t sr_percentile(int64_t *values, size_t count, unsigned percent);

#endif
