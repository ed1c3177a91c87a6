/* The last stage, where a model would run. This one adds up the colours. */
#include "stages.h"

static void add_picture(pipeline_totals *totals, const AVFrame *picture)
{
    uint64_t red = 0, green = 0, blue = 0;
    for (int y = 0; y < picture->height; y++) {
        const uint8_t *pixel = picture->data[0] + (ptrdiff_t)y * picture->linesize[0];
        for (int x = 0; x < picture->width; x++, pixel += 3) {
            red += pixel[0];
            green += pixel[1];
            blue += pixel[2];
        }
    }
    totals->rgb[0] += red;
    totals->rgb[1] += green;
    totals->rgb[2] += blue;
    totals->frames++;
}

int consume_run(pipeline *p)
{
    /* A step is the work on a picture and the wait for the next. So there is one step for each
     * picture, and the time that the pipeline takes to fill is in none of them. */
    AVFrame *picture = queue_pop(p->pictures);
    while (picture) {
        SREEL_STEP_BEGIN("step");

        SREEL_WORK_BEGIN("consume", picture->pts, 1);
        add_picture(&p->totals, picture);
        av_frame_free(&picture);
        SREEL_END();

        picture = queue_pop(p->pictures);
        SREEL_END();
    }
    return 0;
}
