/*
 *     demux --packets--> decode --frames--> scale --pictures--> consume
 *
 * Each stage marks its work on a frame with SREEL_WORK_BEGIN, under an id that the frame keeps
 * from stage to stage. The queues mark the waits, so a stage ends its work before it uses one.
 */
#ifndef VIDEO_PIPELINE_STAGES_H
#define VIDEO_PIPELINE_STAGES_H

#include "pipeline.h"
#include "queue.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <spanreel/spanreel.h>

#include <stdatomic.h>

/* The marks are on channel 0, the default. `--channel-mask 0x2` keeps only the calls to FFmpeg. */
enum { CHANNEL_FFMPEG = 1 };
#define FFMPEG_CALL_BEGIN(name) SREEL_BEGIN(name, "ffmpeg", CHANNEL_FFMPEG)

typedef struct pipeline {
    const pipeline_options *options;
    AVFormatContext *input;
    AVStream *video;
    AVCodecContext *decoder;
    queue *packets, *frames, *pictures;
    pipeline_totals totals;
    atomic_bool failed;
} pipeline;

/* All of these return 0, or one of FFmpeg's negative error codes. */

int demux_open(pipeline *p);
int decode_open(pipeline *p);

/* A stage runs until its input ends or is cancelled. */

int demux_run(pipeline *p);
int decode_run(pipeline *p);
int scale_run(pipeline *p);
int consume_run(pipeline *p);

#endif
