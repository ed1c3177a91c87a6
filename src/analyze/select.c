#include "analyze/select.h"

#include "base/macros.h"

#include <string.h>

enum {
    MAX_DIGIT_BITS = 11
};

/*
 * Radix selection: count the values by their leading digit, keep those in the bucket that holds the
 * rank, and repeat. Unlike quickselect it has no bad input, and few branches to mispredict.
 */
static int64_t select_rank(int64_t *values, size_t count, size_t rank)
{
    for (;;) {
        int64_t least = values[0];
        int64_t most = values[0];
        for (size_t i = 1; i < count; i++) {
            least = SR_MIN(least, values[i]);
            most = SR_MAX(most, values[i]);
        }
        if (least == most)
            return least;

        int range_bits = 64 - __builtin_clzll((uint64_t)most - (uint64_t)least);
        int digit_bits = SR_MIN(64 - __builtin_clzll(count), MAX_DIGIT_BITS);
        int shift = SR_MAX(range_bits - digit_bits, 0);
        size_t sizes[1 << MAX_DIGIT_BITS];
        memset(sizes, 0, sizeof *sizes << digit_bits);
        for (size_t i = 0; i < count; i++)
            sizes[((uint64_t)values[i] - (uint64_t)least) >> shift]++;
        size_t bucket = 0;
        for (; rank >= sizes[bucket]; bucket++)
            rank -= sizes[bucket];
        if (shift == 0)
            return least + (int64_t)bucket;

        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t value = values[i];
            values[i] = values[kept];
            values[kept] = value;
            kept += ((uint64_t)value - (uint64_t)least) >> shift == bucket;
        }
        count = kept;
    }
}

int64_t sr_percentile(int64_t *values, size_t count, unsigned percent)
{
    size_t rank = (count * percent + 99) / 100;
    return select_rank(values, count, rank ? rank - 1 : 0);
}
