/* Times a contender, and prints the totals as JSON. */
#include "harness.h"

#include "clock.h"

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 256 };

typedef struct recorder {
    pthread_t thread;
    pthread_barrier_t *start_line;
    uint64_t spans;
    int64_t cpu_ns;
} recorder;

static void *run_recorder(void *argument)
{
    recorder *r = argument;
    pthread_barrier_wait(r->start_line);
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    contender_record(r->spans);
    r->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    return NULL;
}

/* Returns the CPU time of the recording threads together. */
static int64_t record_on_threads(unsigned threads, uint64_t spans)
{
    recorder recorders[MAX_THREADS];
    pthread_barrier_t start_line;
    pthread_barrier_init(&start_line, NULL, threads);
    for (unsigned i = 0; i < threads; i++) {
        recorders[i] = (recorder){.start_line = &start_line, .spans = spans};
        int error = pthread_create(&recorders[i].thread, NULL, run_recorder, &recorders[i]);
        if (error)
            errx(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
    }
    int64_t cpu_ns = 0;
    for (unsigned i = 0; i < threads; i++) {
        pthread_join(recorders[i].thread, NULL);
        cpu_ns += recorders[i].cpu_ns;
    }
    pthread_barrier_destroy(&start_line);
    return cpu_ns;
}

static uint64_t parse_count(const char *text, uint64_t max)
{
    char *end;
    uint64_t count = strtoull(text, &end, 10);
    if (*end != '\0' || count < 1 || count > max)
        errx(EXIT_FAILURE, "'%s' is not a number from 1 to %" PRIu64, text, max);
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4)
        errx(EXIT_FAILURE, "takes THREADS SPANS_PER_THREAD [OUTPUT]");
    unsigned threads = (unsigned)parse_count(argv[1], MAX_THREADS);
    uint64_t spans = parse_count(argv[2], INT64_MAX);
    contender_start(argv[3]);

    int64_t wall_start_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t process_start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    int64_t thread_ns = record_on_threads(threads, spans);
    contender_drain();
    int64_t process_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - process_start_ns;
    int64_t wall_ns = clock_ns(CLOCK_MONOTONIC) - wall_start_ns;

    printf("{\"thread_ns\": %" PRId64 ", \"process_ns\": %" PRId64 ", \"wall_ns\": %" PRId64 "}\n",
           thread_ns, process_ns, wall_ns);
    return EXIT_SUCCESS;
}
