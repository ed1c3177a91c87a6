/* A loop on one thread that fills a block, hashes it PASSES times over, and sorts part of it. */
#include <spanreel/spanreel.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 400, BLOCK_WORDS = 8192, SORTED_WORDS = 2048 };

static uint32_t block[BLOCK_WORDS];

static void fill(uint64_t state)
{
    for (size_t i = 0; i < BLOCK_WORDS; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        block[i] = (uint32_t)(state >> 32);
    }
}

/** FNV-1a. */
static uint64_t hash(uint64_t state)
{
    const unsigned char *bytes = (const unsigned char *)block;
    for (size_t i = 0; i < sizeof block; i++)
        state = (state ^ bytes[i]) * 1099511628211U;
    return state;
}

static int compare_words(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    long passes = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (passes < 1)
        errx(EXIT_FAILURE, "takes the number of passes of the hash");

    uint64_t state = 1;
    for (int step = 0; step < STEPS; step++) {
        SREEL_STEP_BEGIN("step");
        SREEL_BEGIN("fill");
        fill(state);
        SREEL_END();

        SREEL_BEGIN("hash");
        for (long pass = 0; pass < passes; pass++)
            state = hash(state);
        SREEL_END();

        SREEL_BEGIN("sort");
        qsort(block, SORTED_WORDS, sizeof *block, compare_words);
        state += block[SORTED_WORDS / 2];
        SREEL_END();
        SREEL_END();
    }
    printf("%016" PRIx64 "\n", state);
    return EXIT_SUCCESS;
}
