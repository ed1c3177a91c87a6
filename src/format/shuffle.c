#include "format/shuffle.h"

#include "base/macros.h"

#include <string.h>

/* The compiler makes this SSE2 or NEON. */
typedef uint8_t row __attribute__((vector_size(16)));

enum { PLANES = 8, BLOCK_WORDS = 16 };

#if defined(__clang__) || __GNUC__ >= 12
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (row){__VA_ARGS__})
#endif

/*
 * A perfect riffle of a block's 128 bytes rotates the seven bits of each byte's index left by one.
 * An index is (word, byte) in words and (byte, word) in planes: four riffles one way, three back.
 */
static SR_ALWAYS_INLINE void riffle(row block[PLANES], int times)
{
#pragma GCC unroll 4
    for (int time = 0; time < times; time++) {
        row dealt[PLANES];
#pragma GCC unroll 4
        for (size_t i = 0; i < PLANES / 2; i++) {
            row a = block[i];
            row b = block[i + PLANES / 2];
            dealt[2 * i] = PICK(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            dealt[2 * i + 1] =
                PICK(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < PLANES; i++)
            block[i] = dealt[i];
    }
}

void sr_shuffle(void *planes, const uint64_t *words, size_t count)
{
    uint8_t *out = planes;
    size_t i = 0;
    for (; i + BLOCK_WORDS <= count; i += BLOCK_WORDS) {
        row block[PLANES];
        memcpy(block, words + i, sizeof block);
        riffle(block, 4);
#pragma GCC unroll 8
        for (size_t plane = 0; plane < PLANES; plane++)
            memcpy(out + plane * count + i, &block[plane], sizeof(row));
    }
    for (; i < count; i++)
        for (size_t plane = 0; plane < PLANES; plane++)
            out[plane * count + i] = (uint8_t)(words[i] >> 8 * plane);
}

void sr_unshuffle(uint64_t *words, const void *planes, size_t count)
{
    const uint8_t *in = planes;
    size_t i = 0;
    for (; i + BLOCK_WORDS <= count; i += BLOCK_WORDS) {
        row block[PLANES];
#pragma GCC unroll 8
        for (size_t plane = 0; plane < PLANES; plane++)
            memcpy(&block[plane], in + plane * count + i, sizeof(row));
        riffle(block, 3);
        memcpy(words + i, block, sizeof block);
    }
    for (; i < count; i++) {
        words[i] = 0;
        for (size_t plane = 0; plane < PLANES; plane++)
            words[i] |= (uint64_t)in[plane * count + i] << 8 * plane;
    }
}
