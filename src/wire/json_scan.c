#include "wire/json_scan.h"

#include "base/macros.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/** A bit for each byte of a block. */
typedef struct classes {
    uint64_t quote, backslash, control, space, punctuation;
} classes;

/** The backslashes that start an escape, rather than end one. They are too rare to vectorise. */
static inline uint64_t find_escapes(uint64_t backslashes)
{
    uint64_t escapes = 0;
    while (backslashes) {
        uint64_t first = backslashes & -backslashes;
        escapes |= first;
        backslashes &= ~(first | first << 1);
    }
    return escapes;
}

/** Bit N is the parity of bits 0 to N. */
static inline uint64_t running_parity(uint64_t bits)
{
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

static SR_ALWAYS_INLINE uint64_t find_tokens(classes is, sr_json_carry *carry)
{
    uint64_t escapes = find_escapes(is.backslash & ~carry->escaped);
    uint64_t quotes = is.quote & ~(escapes << 1 | carry->escaped);
    uint64_t in_string = running_parity(quotes) ^ carry->in_string;
    uint64_t scalar = ~(is.punctuation | is.space | quotes | in_string);
    uint64_t scalar_starts = scalar & ~(scalar << 1 | carry->in_scalar);
    *carry = (sr_json_carry){-(in_string >> 63), escapes >> 63, scalar >> 63};
    return quotes | scalar_starts | (is.punctuation & ~in_string) |
           ((is.control | escapes) & in_string);
}

/* The same tests serve a byte and, through the compiler's vector extension, a vector of bytes. */
#define IS_CONTROL(c) ((c) < 0x20)
#define IS_SPACE(c) (((c) == ' ') | ((c) == '\n') | ((c) == '\t') | ((c) == '\r'))
#define IS_PUNCTUATION(c)                                                                          \
    ((((c) | 0x20) == '{') | (((c) | 0x20) == '}') | ((c) == ',') | ((c) == ':'))

/* `unit` is a byte or a vector, and `to_bits` makes a bit of each byte's test. */
#define DEFINE_SCANNER(name, unit, to_bits)                                                        \
    static void name(const char *text, size_t blocks, sr_json_carry *carry, uint64_t *masks)       \
    {                                                                                              \
        sr_json_carry own = *carry;                                                                \
        for (size_t block = 0; block < blocks; block++, text += SR_JSON_BLOCK) {                   \
            classes is = {0};                                                                      \
            _Pragma("GCC unroll 4") for (size_t at = 0; at < SR_JSON_BLOCK; at += sizeof(unit))    \
            {                                                                                      \
                unit c;                                                                            \
                memcpy(&c, text + at, sizeof c);                                                   \
                is.quote |= to_bits(c == '"') << at;                                               \
                is.backslash |= to_bits(c == '\\') << at;                                          \
                is.control |= to_bits(IS_CONTROL(c)) << at;                                        \
                is.space |= to_bits(IS_SPACE(c)) << at;                                            \
                is.punctuation |= to_bits(IS_PUNCTUATION(c)) << at;                                \
            }                                                                                      \
            masks[block] = find_tokens(is, &own);                                                  \
        }                                                                                          \
        *carry = own;                                                                              \
    }

DEFINE_SCANNER(scan_portably, uint8_t, (uint64_t))

#if defined(__x86_64__)

typedef uint8_t bytes32 __attribute__((vector_size(32)));
#define AVX2_BITS(test) ((uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)(test)))
__attribute__((target("avx2,bmi"))) DEFINE_SCANNER(scan_with_avx2, bytes32, AVX2_BITS)

    const sr_json_scanner *sr_json_scanners(void)
{
    static const sr_json_scanner all[] = {
        {"AVX2", scan_with_avx2}, {"portable", scan_portably}, {0}};
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") ? all : all + 1;
}

#else

/** NEON has no instruction for this: give each byte its own bit, and add them up. */
static inline uint64_t neon_bits(uint8x16_t test)
{
    uint8x16_t bits = test & (uint8x16_t){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}
#define NEON_BITS(test) neon_bits((uint8x16_t)(test))
DEFINE_SCANNER(scan_with_neon, uint8x16_t, NEON_BITS)

const sr_json_scanner *sr_json_scanners(void)
{
    static const sr_json_scanner all[] = {
        {"NEON", scan_with_neon}, {"portable", scan_portably}, {0}};
    return all;
}

#endif

bool sr_json_scan_batch(sr_json_tokens *tokens)
{
    const char *start = tokens->count ? tokens->block + SR_JSON_BLOCK : tokens->block;
    if (start >= tokens->end)
        return false;
    /* Batches start small, as many texts are read for their first value only. */
    size_t left = (size_t)(tokens->end - start);
    size_t wanted = SR_MIN(SR_MAX(tokens->count * 2, 4), SR_JSON_BATCH);
    size_t blocks = SR_MIN((left + SR_JSON_BLOCK - 1) / SR_JSON_BLOCK, wanted);
    sr_json_scanners()->scan(start, blocks, &tokens->carry, tokens->masks);
    if (left < blocks * SR_JSON_BLOCK)
        tokens->masks[blocks - 1] &= ((uint64_t)1 << left % SR_JSON_BLOCK) - 1;
    tokens->block = start;
    tokens->bits = tokens->masks[0];
    tokens->next = 1;
    tokens->count = (unsigned)blocks;
    return true;
}
