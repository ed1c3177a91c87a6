/* The third stage: turns frames into RGB pictures of one size. Several workers may run it. */
#include "stages.h"

#include <libswscale/swscale.h>

static int scale_frame(struct SwsContext **scaler, const AVFrame *frame,
                       const pipeline_options *options, AVFrame *picture)
{
    picture->pts = frame->pts;
    picture->width = options->width;
    picture->height = options->height;
    picture->format = AV_PIX_FMT_RGB24;
    int status = av_frame_get_buffer(picture, 0);
    if (status < 0)
        return status;

    /* Asked for each frame, since a video may change its size or format midway. */
    *scaler =
        sws_getCachedContext(*scaler, frame->width, frame->height, frame->format, picture->width,
                             picture->height, picture->format, SWS_BILINEAR, NULL, NULL, NULL);
    if (!*scaler)
        return AVERROR(EINVAL);

    FFMPEG_CALL_BEGIN("sws_scale");
    int rows = sws_scale(*scaler, (const uint8_t *const *)frame->data, frame->linesize, 0,
                         frame->height, picture->data, picture->linesize);
    SREEL_END();
    return rows < 0 ? rows : 0;
}

int scale_run(pipeline *p)
{
    struct SwsContext *scaler = NULL;
    int status = 0;
    AVFrame *frame;
    while (status == 0 && (frame = queue_pop(p->frames))) {
        SREEL_WORK_BEGIN("scale", frame->pts, 1);
        AVFrame *picture = av_frame_alloc();
        status = picture ? scale_frame(&scaler, frame, p->options, picture) : AVERROR(ENOMEM);
        av_frame_free(&frame);
        SREEL_END();

        if (status == 0)
            queue_push(p->pictures, picture);
        else
            av_frame_free(&picture);
    }
    sws_freeContext(scaler);
    return status;
}
