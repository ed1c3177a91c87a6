/* Connects the stages, gives each its threads, and stops them all when one fails. */
#include "stages.h"

#include <pthread.h>
#include <stdio.h>

enum { QUEUE_CAPACITY = 8 };

typedef struct stage {
    const char *name;
    int (*run)(pipeline *);
    queue *output; /* NULL for the last stage */
    int workers;
} stage;

typedef struct worker {
    pthread_t thread;
    pipeline *pipeline;
    const stage *stage;
    int number;
} worker;

/* Only the first failure is printed: the others tend to follow from it. */
static bool check(pipeline *p, int status, const char *action)
{
    if (status < 0 && !atomic_exchange(&p->failed, true))
        fprintf(stderr, "video-pipeline: cannot %s %s: %s\n", action, p->options->path,
                av_err2str(status));
    return status >= 0;
}

static void cancel(pipeline *p)
{
    queue_cancel(p->packets);
    queue_cancel(p->frames);
    queue_cancel(p->pictures);
}

static void name_thread(const worker *w)
{
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s %d", w->stage->name, w->number);
    SREEL_THREAD_NAME(w->stage->workers > 1 ? numbered : w->stage->name);
}

static void *run_worker(void *argument)
{
    const worker *w = argument;
    name_thread(w);
    if (!check(w->pipeline, w->stage->run(w->pipeline), w->stage->name))
        cancel(w->pipeline);
    if (w->stage->output)
        queue_finish(w->stage->output);
    return NULL;
}

static void run_stages(pipeline *p)
{
    const stage stages[] = {
        {"demux", demux_run, p->packets, 1},
        {"decode", decode_run, p->frames, 1},
        {"scale", scale_run, p->pictures, p->options->scale_workers},
        {"consume", consume_run, NULL, 1},
    };
    worker workers[FF_ARRAY_ELEMS(stages) + MAX_SCALE_WORKERS];
    int started = 0;

    for (size_t i = 0; i < FF_ARRAY_ELEMS(stages); i++) {
        for (int number = 1; number <= stages[i].workers; number++) {
            worker *w = &workers[started];
            *w = (worker){.pipeline = p, .stage = &stages[i], .number = number};
            int error = pthread_create(&w->thread, NULL, run_worker, w);
            if (check(p, AVERROR(error), "start a thread for"))
                started++;
            else
                cancel(p);
        }
    }
    for (int i = 0; i < started; i++)
        pthread_join(workers[i].thread, NULL);
}

static void free_packet(void *item)
{
    AVPacket *packet = item;
    av_packet_free(&packet);
}

static void free_frame(void *item)
{
    AVFrame *frame = item;
    av_frame_free(&frame);
}

static int create_queues(pipeline *p)
{
    p->packets = queue_create("packet", QUEUE_CAPACITY, 1, free_packet);
    p->frames = queue_create("frame", QUEUE_CAPACITY, 1, free_frame);
    p->pictures = queue_create("picture", QUEUE_CAPACITY, p->options->scale_workers, free_frame);
    return p->packets && p->frames && p->pictures ? 0 : AVERROR(ENOMEM);
}

bool pipeline_run(const pipeline_options *options, pipeline_totals *totals)
{
    pipeline p = {.options = options};
    if (check(&p, demux_open(&p), "read a video from") && check(&p, decode_open(&p), "decode") &&
        check(&p, create_queues(&p), "make queues for")) {
        run_stages(&p);
        check(&p, p.totals.frames > 0 ? 0 : AVERROR_INVALIDDATA, "decode any frame of");
    }
    queue_destroy(p.pictures);
    queue_destroy(p.frames);
    queue_destroy(p.packets);
    avcodec_free_context(&p.decoder);
    avformat_close_input(&p.input);
    *totals = p.totals;
    return !p.failed;
}
