/** Hardware video decoders, together. They are seen only from the host. */
#ifndef SR_ANALYZE_FIGURES_DECODING_H
#define SR_ANALYZE_FIGURES_DECODING_H

#include "analyze/figures/blocking.h"
#include "analyze/select.h"

typedef struct sr_decoding {
    sr_string category; /* of their calls; SR_NONE if the trace has no picture */
    uint64_t submissions;
    int64_t frames;
    double frames_per_second;
    sr_spread latency_ns;
    sr_blocking blocking;
} sr_decoding;

sr_decoding sr_find_decoding(sr_scene *scene);

#endif
