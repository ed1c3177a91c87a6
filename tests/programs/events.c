/** Each kind of event, used well and badly. */
#include "scenario.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

SCENARIO(spans)
{
    record_spans(number(arguments[0]));
}

static void *finish_elsewhere(void *unused)
{
    SREEL_THREAD_NAME("helper");
    SREEL_SCOPE("receive");
    SREEL_ASYNC_END("request", 1);
    SREEL_FLOW_END("handover", 9);
    return unused;
}

SCENARIO(everything)
{
    char name[32];
    snprintf(name, sizeof name, "layer %d", 3);
    SREEL_THREAD_NAME("main");
    SREEL_STEP_BEGIN("step");
    SREEL_WAIT_INPUT_BEGIN("starved");
    SREEL_END();
    SREEL_WORK_BEGIN("decode", 41, 2, "video");
    SREEL_ARGS(sreel_int("bytes", -7), sreel_float("ratio", 0.1), sreel_string("codec", "h264"));
    SREEL_BEGIN_DYNAMIC(name);
    memset(name, 'x', sizeof name - 1);
    SREEL_ARGS(sreel_int("inner", 1));
    SREEL_END();
    SREEL_ARGS(sreel_int("bytes", INT64_MAX), sreel_string("result", "ok"));
    SREEL_END();
    SREEL_WAIT_OUTPUT_BEGIN("blocked");
    SREEL_END();
    SREEL_END();

    SREEL_COUNTER("frames", 9007199254740993);
    SREEL_COUNTER("load", 0.25F);
    SREEL_COUNTER("load", NAN);
    SREEL_QUEUE_DEPTH("packets", 3, 8);
    sreel_site marker = sreel_make_site("marker", NULL);
    sreel_instant(&marker, (sreel_arg[]){sreel_string("why", "because")}, 1);

    SREEL_ASYNC_BEGIN("request", 1);
    SREEL_ASYNC_BEGIN("request", 2);
    SREEL_BEGIN("send");
    SREEL_FLOW_BEGIN("handover", 9);
    sleep_ms(1);
    SREEL_END();
    run_threads(1, finish_elsewhere, NULL);
    SREEL_ASYNC_END("request", 2);
    if (arguments[0])
        _exit(0);
}

/** Each five arguments are a span: name, category, stream, start and duration. */
SCENARIO(given)
{
    for (char **span = arguments; *span; span += 5) {
        sreel_site site = sreel_make_site(span[0], span[1]);
        sreel_track track = {.kind = SREEL_TRACK_STREAM, .device = 1, .tid = number(span[2])};
        sreel_span(&site, &track, number(span[3]), number(span[4]), NULL, 0);
    }
}

SCENARIO(event_record)
{
    sreel_site site = sreel_make_site("conv_kernel_time", "Node");
    sreel_track track = {.name = "worker", .pid = 4242, .tid = 4243};
    sreel_span(&site, &track, 5000, 1234, (sreel_arg[]){sreel_string("op_name", "Conv")}, 1);

    SREEL_SCOPE("caller");
    sleep_ms(1);
    sreel_site own = sreel_make_site("callee", NULL);
    sreel_span(&own, &(sreel_track){.tid = gettid()}, sreel_now_ns(), 700, NULL, 0);
    sleep_ms(1);
}

/** Prints the bounds, by clock_gettime(), within which the span's duration must lie. */
SCENARIO(timed)
{
    record_spans(1);
    int64_t before_begin = sreel_now_ns();
    SREEL_BEGIN("timed");
    int64_t after_begin = sreel_now_ns();
    sleep_ms(number(arguments[0]));
    int64_t before_end = sreel_now_ns();
    SREEL_END();
    printf("%ld %ld\n", before_end - after_begin, sreel_now_ns() - before_begin);
}

SCENARIO(filters)
{
    CHECK(sreel_set_channel_name(5, "camera", NULL) == SREEL_OK);
    SREEL_BEGIN("level 10", NULL, 0, 10);
    SREEL_BEGIN("level 70", NULL, 0, 70);
    SREEL_ARGS(sreel_int("of level 70", 1));
    SREEL_BEGIN("camera", NULL, 5);
    SREEL_BEGIN_DYNAMIC("channel 63", NULL, 63);
    SREEL_END();
    SREEL_END();
    SREEL_END();
    SREEL_END();
}

SCENARIO(filters_change)
{
    SREEL_BEGIN("begun while on");
    sreel_set_enabled(false);
    SREEL_BEGIN("begun while off");
    sreel_set_enabled(true);
    SREEL_BEGIN("inside");
    sreel_set_tracing_level(20);
    SREEL_END();
    record_spans(1);
    sreel_set_tracing_level(30);
    sreel_set_channel_mask(2);
    SREEL_END();
    record_spans(1);
    sleep_ms(20);
    SREEL_END();
}

SCENARIO(misuse)
{
    static char huge[1 << 20];
    for (size_t i = 0; i + 3 < sizeof huge; i += 3)
        memcpy(huge + i, (char[]){'\xE2', '\x82', '\xAC'}, 3); /* a euro sign */
    errno = EDOM;
    SREEL_END();
    SREEL_ARGS(sreel_int("no span", 1));
    SREEL_BEGIN_DYNAMIC(NULL);
    SREEL_END();
    sreel_begin(NULL);
    sreel_end();
    SREEL_BEGIN_DYNAMIC(huge);
    SREEL_ARGS(sreel_string("a", huge), sreel_string("b", huge), sreel_string("c", huge),
               sreel_string("d", huge), sreel_string(NULL, NULL));
    SREEL_END();
    sreel_span(NULL, NULL, 0, -1, NULL, 0);
    SREEL_THREAD_NAME(huge);
    record_spans(1);
    CHECK(errno == EDOM);
}

SCENARIO(deep)
{
    for (long i = 0; i < number(arguments[0]); i++)
        SREEL_BEGIN("nested");
    record_spans(100000);
    for (long i = 0; i < number(arguments[0]); i++)
        SREEL_END();
}

SCENARIO(many_names)
{
    for (long i = 0; i < number(arguments[0]); i++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", i);
        SREEL_SCOPE_DYNAMIC(name);
    }
    if (arguments[1])
        _exit(0);
}

/** A wait in a queue, known at dequeue, began before the span that records it and ends inside. */
SCENARIO(crossing)
{
    int64_t enqueued = sreel_now_ns();
    sleep_ms(1);
    SREEL_SCOPE("handle");
    sleep_ms(1);
    sreel_site site = sreel_make_site("queued", NULL);
    sreel_span(&site, NULL, enqueued, sreel_now_ns() - enqueued, NULL, 0);
    sleep_ms(1);
    SREEL_SCOPE("infer");
}
