/* The least that a span can cost: two reads of the CPU's counter, stored nowhere. */
#include "harness.h"

static inline void read_counter(void)
{
#if defined(__x86_64__)
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#elif defined(__aarch64__)
    __asm__ volatile("mrs x9, cntvct_el0" ::: "x9");
#else
#error "The floor is defined for x86-64 and aarch64"
#endif
}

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
