/**
 * Ranges and their actions, shaped like Nsight Compute's IRange. A range is one serial stream of
 * execution, not an NVTX range. Structs are filled in as in <spanreel/analysis.h>.
 */
#ifndef SPANREEL_RANGES_H
#define SPANREEL_RANGES_H

#include <spanreel/analysis.h>

#ifdef __cplusplus
extern "C" {
#endif

/** It never changes, so threads may share it. Its trace must outlive it. */
typedef struct sreel_ranges sreel_ranges;

/** @param[out] ranges Free with sreel_ranges_free(). NULL on failure. */
SREEL_API sreel_status sreel_ranges_create(const sreel_trace *trace, sreel_ranges **ranges,
                                           sreel_error *error);

/** Accepts NULL. */
SREEL_API void sreel_ranges_free(sreel_ranges *ranges);

SREEL_API size_t sreel_num_ranges(const sreel_ranges *ranges);

/** NULL past the last range. */
SREEL_API const char *sreel_range_name(const sreel_ranges *ranges, size_t range);

SREEL_API size_t sreel_num_actions(const sreel_ranges *ranges, size_t range);

typedef struct sreel_action_info {
    size_t size;
    const char *name;
    const char *op; /**< the operator that launched it, or "" */
    int64_t start_ns;
    int64_t duration_ns;
    uint64_t metrics; /**< for sreel_trace_get_arg() */
    uint64_t track;   /**< these two are for sreel_trace_get_span() */
    uint64_t span;
} sreel_action_info;

SREEL_API bool sreel_action_by_idx(const sreel_ranges *ranges, size_t range, size_t action,
                                   sreel_action_info *info);

typedef struct sreel_nvtx_range_info {
    size_t size;
    const char *name;
    const char *domain;    /**< "" is the default one */
    uint64_t is_start_end; /**< or else it is a push/pop range */
} sreel_nvtx_range_info;

/** What was open at an action's launch: push/pop ranges, outermost first, then start/end ranges. */
SREEL_API bool sreel_action_nvtx_range(const sreel_ranges *ranges, size_t range, size_t action,
                                       size_t index, sreel_nvtx_range_info *info);

/**
 * Selects the actions that match any include, or all if there is none, and no exclude. Each list of
 * filters ends with NULL, or is NULL.
 * @param[out] selected One for each of the range's actions.
 * @return For a malformed filter SREEL_ERR_ARGUMENT, with the position and the cause.
 */
SREEL_API sreel_status sreel_actions_by_nvtx(const sreel_ranges *ranges, size_t range,
                                             const char *const *includes,
                                             const char *const *excludes, bool *selected,
                                             sreel_error *error);

#ifdef __cplusplus
}
#endif

#endif
