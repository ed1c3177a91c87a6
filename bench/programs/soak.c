/* soak OUTPUT SECONDS: records a million spans a second, and prints its resident pages after each.
 */
#include "session.h"

#include <stdio.h>
#include <time.h>

static void print_resident_pages(void)
{
    char sizes[128];
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(sizes, sizeof sizes, file))
        err(EXIT_FAILURE, "/proc/self/statm");
    fclose(file);
    char *resident;
    strtol(sizes, &resident, 10);
    printf("%ld\n", strtol(resident, NULL, 10));
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: soak OUTPUT SECONDS");
    sreel_session *session = start_session(arguments[1]);
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (long ms = 1; ms <= 1000 * strtol(arguments[2], NULL, 10); ms++) {
        for (int i = 0; i < 1000; i++) {
            SREEL_BEGIN("span");
            SREEL_END();
        }
        due.tv_nsec += 1000000;
        due = (struct timespec){due.tv_sec + due.tv_nsec / 1000000000, due.tv_nsec % 1000000000};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        if (ms % 1000 == 0)
            print_resident_pages();
    }
    finish_session(session);
}
