/** Programs that are awkward to live in. */
#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static bool records_outside_main;

__attribute__((constructor(101))) static void before_main(void)
{
    records_outside_main = getenv("RECORD_OUTSIDE_MAIN");
    if (records_outside_main)
        SREEL_BEGIN("process");
}

__attribute__((destructor(101))) static void after_main(void)
{
    if (records_outside_main) {
        record_spans(100000);
        SREEL_END();
    }
}

static void at_exit(void)
{
    SREEL_SCOPE("atexit");
}

SCENARIO(outside_main)
{
    CHECK(atexit(at_exit) == 0);
}

/** Loads, runs and unloads each of the plug-ins, which are likely to get the same addresses. */
SCENARIO(plug_ins)
{
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        CHECK(library);
        void (*work)(void);
        *(void **)&work = dlsym(library, "work");
        work();
        CHECK(dlclose(library) == 0 && !dlopen(*path, RTLD_NOW | RTLD_NOLOAD));
    }
    record_spans(100000);
    SREEL_END(); /* the last plug-in's */
}

/** After so many spans it has only so many descriptors to spare, for so many more. */
SCENARIO(few_descriptors)
{
    record_spans(number(arguments[0]));
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    int last = -1;
    for (int fd; (fd = open("/dev/null", O_RDONLY)) >= 0;)
        last = fd;
    for (int spare = 0; spare < number(arguments[1]); spare++)
        close(last - spare);
    record_spans(number(arguments[2]));
    sreel_error error = {0};
    sreel_recorder_status(&error);
    puts(error.message);
}

/** libfaketime reads its offset from this variable at each call. */
SCENARIO(wall_clock_steps)
{
    for (char **offset = arguments; *offset; offset++) {
        SREEL_SCOPE_DYNAMIC(*offset);
        time_t before = time(NULL);
        setenv("FAKETIME", *offset, 1);
        CHECK(labs(time(NULL) - before) > 3600);
        record_spans(100000);
        sleep_ms(20);
    }
}
