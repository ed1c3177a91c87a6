/*
 * An instrumented program; stages.h is the place to start reading. It makes no call to start a
 * recording: run it under `sreel record`, or alone, and then its marks cost next to nothing.
 */
#include "pipeline.h"

#include <libavutil/log.h>
#include <libavutil/parseutils.h>
#include <libavutil/time.h>

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: video-pipeline [OPTION]... VIDEO\n"
    "Demuxes, decodes and scales a video on a thread each, and prints its mean colour.\n"
    "\n"
    "  --size WxH           scale to this size (default: 224x224)\n"
    "  --scale-workers N    scale on N threads (default: 1)\n"
    "  --help               show this text\n";

static bool parse_size(const char *text, pipeline_options *options)
{
    if (av_parse_video_size(&options->width, &options->height, text) == 0)
        return true;
    fprintf(stderr, "video-pipeline: --size takes a size such as 640x360, not '%s'\n", text);
    return false;
}

static bool parse_workers(const char *text, pipeline_options *options)
{
    char *end;
    long workers = strtol(text, &end, 10);
    if (*end == '\0' && workers >= 1 && workers <= MAX_SCALE_WORKERS) {
        options->scale_workers = (int)workers;
        return true;
    }
    fprintf(stderr, "video-pipeline: --scale-workers takes 1 to %d, not '%s'\n", MAX_SCALE_WORKERS,
            text);
    return false;
}

static pipeline_options parse_options_or_exit(int argc, char **argv)
{
    static const struct option flags[] = {
        {"size", required_argument, NULL, 's'},
        {"scale-workers", required_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    pipeline_options options = {.width = 224, .height = 224, .scale_workers = 1};
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        bool parsed = (flag == 's' && parse_size(optarg, &options)) ||
                      (flag == 'w' && parse_workers(optarg, &options));
        if (!parsed)
            exit(EXIT_USAGE);
    }
    if (optind != argc - 1) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    options.path = argv[optind];
    return options;
}

static void print_totals(const pipeline_options *options, const pipeline_totals *totals,
                         double seconds)
{
    uint64_t pixels =
        (uint64_t)totals->frames * (uint64_t)options->width * (uint64_t)options->height;
    printf("%" PRId64 " frames in %.2f s: %.0f frames per second, mean colour #%02x%02x%02x\n",
           totals->frames, seconds, (double)totals->frames / seconds,
           (unsigned)(totals->rgb[0] / pixels), (unsigned)(totals->rgb[1] / pixels),
           (unsigned)(totals->rgb[2] / pixels));
}

int main(int argc, char **argv)
{
    pipeline_options options = parse_options_or_exit(argc, argv);
    av_log_set_level(AV_LOG_ERROR);

    pipeline_totals totals;
    int64_t start_us = av_gettime_relative();
    if (!pipeline_run(&options, &totals))
        return EXIT_FAILURE;
    print_totals(&options, &totals, (double)(av_gettime_relative() - start_us) / 1e6);
    return EXIT_SUCCESS;
}
