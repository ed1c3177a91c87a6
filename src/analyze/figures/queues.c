#include "analyze/figures/queues.h"

enum { MOST_VOTES = 64, MOST_CANDIDATES = 64 };

static sr_queue measure(const sr_scene *scene, const sr_counter *counter, sr_interval window)
{
    sr_queue queue = {.counter = counter};
    int64_t window_ns = sr_observed(scene, window);
    SR_EACH (sample, &counter->samples) {
        sr_interval held = {sample->time_ns, sample == &SR_LAST(&counter->samples)
                                                 ? window.end_ns
                                                 : sample[1].time_ns};
        double share = sr_part(sr_observed(scene, sr_overlap(held, window)), window_ns);
        double depth = sr_sample_value(sample);
        queue.mean_depth += share * depth;
        queue.occupancy += depth > 0 ? share : 0;
        queue.full_share += counter->capacity > 0 && depth >= (double)counter->capacity ? share : 0;
    }
    return queue;
}

/** The stage that is the first to begin work in an interval; or `count`. */
static size_t next_to_begin(const sr_stage *stages, size_t count, sr_interval time)
{
    size_t first = count;
    int64_t first_ns = time.end_ns;
    for (size_t i = 0; i < count; i++) {
        const sr_intervals *spans = &stages[i].spans;
        size_t begun = sr_count_begun(spans->items, spans->count, time.start_ns - 1);
        if (begun < spans->count && spans->items[begun].start_ns < first_ns) {
            first_ns = spans->items[begun].start_ns;
            first = i;
        }
    }
    return first;
}

/**
 * A sample does not say who took it. But work on an item begins right after it leaves its queue.
 */
static const sr_stage *guess_taker(const sr_pipeline *pipeline, const sr_counter *counter)
{
    size_t candidates = SR_MIN(pipeline->stages.count, MOST_CANDIDATES);
    size_t votes[MOST_CANDIDATES + 1] = {0};
    size_t cast = 0;
    size_t winner = candidates;
    const sr_sample *samples = counter->samples.items;
    for (size_t i = 1; i + 1 < counter->samples.count && cast < MOST_VOTES; i++) {
        if (sr_sample_value(&samples[i]) >= sr_sample_value(&samples[i - 1]) ||
            samples[i].time_ns < pipeline->window.start_ns)
            continue;
        /* After the queue's next change, it may as well be the giver, whom the taking has woken. */
        size_t stage = next_to_begin(pipeline->stages.items, candidates,
                                     (sr_interval){samples[i].time_ns, samples[i + 1].time_ns});
        if (stage < candidates) {
            winner = ++votes[stage] > votes[winner] ? stage : winner;
            cast++;
        }
    }
    return winner < candidates ? &pipeline->stages.items[winner] : NULL;
}

static const sr_stage *stage_called(const sr_pipeline *pipeline, sr_text name)
{
    uint32_t number = sr_interner_find(&pipeline->names, name.data, name.size);
    SR_EACH (stage, &pipeline->stages)
        if (stage->name == number)
            return stage;
    return NULL;
}

static const sr_stage *taker_of(const sreel_trace *trace, const sr_pipeline *pipeline,
                                const sr_counter *counter)
{
    sr_text category = sr_label_category(trace, counter->label);
    return sr_text_starts_with(category, SR_TEXT(SR_STAGE_CATEGORY))
               ? stage_called(pipeline, sr_text_of(category.data + strlen(SR_STAGE_CATEGORY)))
               : guess_taker(pipeline, counter);
}

void sr_find_queues(sr_scene *scene, const sr_pipeline *pipeline, sr_queues *queues)
{
    const sreel_trace *trace = scene->trace;
    sr_interval window =
        pipeline->stages.count ? pipeline->window : (sr_interval){trace->start_ns, trace->end_ns};
    SR_EACH (counter, &trace->counters)
        if (counter->is_queue && SR_SCENE_PUSH(scene, queues, measure(scene, counter, window)))
            SR_LAST(queues).taker = taker_of(trace, pipeline, counter);
}
