#ifndef BENCH_COUNTER_H
#define BENCH_COUNTER_H

#include <stdint.h>

/** Never merged or dropped, even if the value is not used. */
static inline uint64_t read_counter(void)
{
#if defined(__x86_64__)
    uint32_t low;
    uint32_t high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return (uint64_t)high << 32 | low;
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
#error "The floor is defined for x86-64 and aarch64"
#endif
}

#endif
