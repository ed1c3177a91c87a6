/* Knows nothing of spanreel. A span is a call of the function that OUTPUT names. */
#include "empty_libraries.h"
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *zeros[32]; /* a packet, a frame or a status */
static const char *codec[] = {"h264"};
static void *decoder[] = {NULL, NULL, codec};

static void read_packet(void)
{
    av_read_frame(zeros, zeros);
}

static void receive_frame(void)
{
    avcodec_receive_frame(decoder, zeros);
}

static void poll_picture(void)
{
    rocDecGetDecodeStatus(decoder, 0, zeros);
}

static void push_and_pop(void)
{
    roctxRangePushA("span");
    roctxRangePop();
}

static const struct call {
    const char *name;
    void (*make)(void);
} calls[] = {{"av_read_frame", read_packet},
             {"avcodec_receive_frame", receive_frame},
             {"rocDecGetDecodeStatus", poll_picture},
             {"roctxRangePushA", push_and_pop}},
  *chosen;

void contender_start(const char *output)
{
    for (size_t i = 0; output && i < sizeof calls / sizeof *calls; i++)
        if (strcmp(calls[i].name, output) == 0)
            chosen = &calls[i];
    if (!chosen) {
        fputs("name the function to call\n", stderr);
        exit(1);
    }
}

void contender_record(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        chosen->make();
}

void contender_drain(void)
{
}
