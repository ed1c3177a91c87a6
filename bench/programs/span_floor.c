/* The least that a span can cost: two reads of the CPU's counter, stored nowhere. */
#include "counter.h"
#include "harness.h"

void contender_start(const char *output)
{
    (void)output;
}

void contender_record(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        read_counter();
        span_body();
        read_counter();
    }
}

void contender_drain(void)
{
}
