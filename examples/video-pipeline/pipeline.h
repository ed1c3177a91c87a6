/* A video pipeline that prepares frames as for a model, with a thread for each stage. */
#ifndef VIDEO_PIPELINE_PIPELINE_H
#define VIDEO_PIPELINE_PIPELINE_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_SCALE_WORKERS = 64 };

typedef struct pipeline_options {
    const char *path;
    int width, height; /**< of the scaled pictures */
    int scale_workers;
} pipeline_options;

typedef struct pipeline_totals {
    int64_t frames;
    uint64_t rgb[3]; /**< each colour, summed over every pixel of every frame */
} pipeline_totals;

/** Runs the whole video through. On a failure, prints the cause and returns false. */
bool pipeline_run(const pipeline_options *options, pipeline_totals *totals);

#endif
