/** Which events are kept: `enabled`, the channel mask and the level, folded into one comparison. */
#ifndef SR_RECORD_FILTER_H
#define SR_RECORD_FILTER_H

#include "base/macros.h"
#include "record/settings.h"

#include <spanreel/events.h>

#include <stdatomic.h>

enum {
    SR_CHANNELS = 64
};

/** By channel, the lowest level that is left out. It has a row for any value of a site's field. */
extern SR_HIDDEN _Atomic uint8_t sr_level_limits[UINT8_MAX + 1];

static inline bool sr_filter_keeps(const sreel_site *site)
{
    return site->level <
           atomic_load_explicit(&sr_level_limits[site->channel], memory_order_relaxed);
}

void sr_filter_reset(const sr_config *config);

/** "" if it has none. */
const char *sr_channel_name(unsigned channel);

void sr_filter_after_fork(void);

#endif
