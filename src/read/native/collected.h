/** What a recording has only if it went over the network. */
#ifndef SR_READ_NATIVE_COLLECTED_H
#define SR_READ_NATIVE_COLLECTED_H

#include "read/native/host_clock.h"
#include "read/native/parts.h"

/** Takes a collector's own frames out of `parts`, and gives their readings, prepared. */
sr_clock_readings sr_take_clock_readings(sr_builder *builder, sr_parts *parts);

/**
 * A process that had no file back end leaves at most a live file and an empty last frame. If its
 * `first` part is one of those, this reports and returns the events that its collector has.
 */
uint64_t sr_events_sent_away(sr_builder *builder, sr_frame_decoder *frames, const sr_part *first);

#endif
