#include "analyze/figures/blocking.h"

enum { HARDLY_WAITS_BELOW = 10 }; /* one part in so many of the longest that a thread does */

typedef struct waiter {
    int64_t blocked_ns;
    sr_interval life;
} waiter;

static waiter measure_thread(const sr_scene *scene, const sr_track *track, sr_string category,
                             sr_interval during)
{
    waiter own = {.life = SR_NO_INTERVAL};
    int64_t blocked_until_ns = INT64_MIN; /* the runtime's call has the driver's inside it */
    SR_EACH (span, &track->spans) {
        if (!sr_is_measured(span))
            continue;
        sr_widen(&own.life, sr_span_interval(span));
        if (span->role != SREEL_ROLE_SYNC || span->start_ns < blocked_until_ns ||
            (category != SR_NONE && scene->trace->labels.items[span->label].category != category))
            continue;
        blocked_until_ns = sr_span_end(span);
        sr_add(&own.blocked_ns, sr_observed(scene, sr_overlap(sr_span_interval(span), during)));
    }
    own.life = sr_overlap(own.life, during);
    return own;
}

sr_blocking sr_measure_blocking(sr_scene *scene, sr_string category, sr_interval during)
{
    sr_blocking all = {.window = SR_NO_INTERVAL};
    SR_VEC(waiter) waiters = {0};
    int64_t longest_ns = 0;
    SR_EACH (track, &scene->trace->tracks) {
        waiter own = track->kind == SR_THREAD_TRACK ? measure_thread(scene, track, category, during)
                                                    : (waiter){0};
        if (own.blocked_ns > 0)
            SR_SCENE_PUSH(scene, &waiters, own);
        sr_add(&all.total_ns, own.blocked_ns);
        longest_ns = SR_MAX(longest_ns, own.blocked_ns);
    }
    int64_t blocked_ns = 0;
    int64_t lives_ns = 0;
    SR_EACH (own, &waiters)
        if (own->blocked_ns >= longest_ns / HARDLY_WAITS_BELOW) {
            sr_add(&blocked_ns, own->blocked_ns);
            sr_add(&lives_ns, sr_observed(scene, own->life));
            sr_widen(&all.window, own->life);
        }
    all.share = sr_part(blocked_ns, lives_ns);
    free(waiters.items);
    return all;
}
