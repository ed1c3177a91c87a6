#ifndef SR_BASE_MACROS_H
#define SR_BASE_MACROS_H

#include <stdint.h>

#define SR_COUNTOF(array) (sizeof(array) / sizeof *(array))
#define SR_SIZEOF_FIELD(type, field) sizeof(((type *)0)->field)
#define SR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SR_MAX(a, b) ((a) > (b) ? (a) : (b))
/** -1, 0 or 1, as qsort wants. */
#define SR_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define SR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SR_NOINLINE __attribute__((noinline))
#define SR_ALWAYS_INLINE inline __attribute__((always_inline))
#define SR_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
/** Lets position-independent code reach a global without the GOT. */
#define SR_HIDDEN __attribute__((visibility("hidden")))

#define SR_KIB(count) ((size_t)(count) << 10)
#define SR_MIB(count) ((size_t)(count) << 20)

/** The index of nothing. */
#define SR_NONE UINT32_MAX

__extension__ typedef __int128 sr_int128;
__extension__ typedef unsigned __int128 sr_uint128;

static inline int64_t sr_saturate(sr_int128 value)
{
    return value > INT64_MAX ? INT64_MAX : value < INT64_MIN ? INT64_MIN : (int64_t)value;
}

/** Adds to a total of times, which a damaged file could make overflow. */
static inline void sr_add(int64_t *total, int64_t more)
{
    if (SR_UNLIKELY(__builtin_add_overflow(*total, more, total)))
        *total = more < 0 ? INT64_MIN : INT64_MAX;
}

#endif
