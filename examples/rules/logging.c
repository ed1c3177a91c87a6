/*
 * A rule of one's own: it finds a thread that spends a tenth of the run in the category "log".
 *
 *     cc -shared -fPIC $(pkg-config --cflags spanreel) logging.c -o logging.so
 *     sreel report --rules logging.so app.sreel
 */
#include <spanreel/report.h>

#include <stdio.h>
#include <string.h>

static int64_t logging_ns(const sreel_trace *trace, size_t track)
{
    int64_t total_ns = 0;
    int64_t counted_until_ns = 0; /* spans nest */
    sreel_span_info span = {.size = sizeof span};
    for (size_t i = 0; sreel_trace_get_span(trace, track, i, &span); i++)
        if (strcmp(span.category, "log") == 0 && span.start_ns >= counted_until_ns) {
            total_ns += span.duration_ns;
            counted_until_ns = span.start_ns + span.duration_ns;
        }
    return total_ns;
}

static void apply(sreel_report *report, void *context)
{
    (void)context;
    const sreel_trace *trace = sreel_report_trace(report);
    sreel_trace_info whole = {.size = sizeof whole};
    sreel_track_info track = {.size = sizeof track};
    sreel_trace_get_info(trace, &whole);
    for (size_t t = 0; sreel_trace_get_track(trace, t, &track); t++) {
        double time_ns = (double)logging_ns(trace, t);
        double share = time_ns / (double)(whole.duration_ns + 1);
        if (share < 0.1)
            continue;
        char message[64];
        snprintf(message, sizeof message, "Logging takes %.0f%% of a thread's time.", 100 * share);
        sreel_evidence evidence[] = {{"logging_share", share}, {"logging_ns", time_ns}};
        sreel_report_add_finding(
            report, &(sreel_finding){.size = sizeof(sreel_finding),
                                     .subject = track.name,
                                     .message = message,
                                     .advice = "Log less, or hand the lines to another thread.",
                                     .max_speedup = 1 / (1 - share),
                                     .duration_ns = whole.duration_ns,
                                     .evidence = evidence,
                                     .evidence_count = 2});
    }
}

static const sreel_rule rule = {sizeof rule, "too-much-logging", apply, NULL};

const sreel_rule *const sreel_rules[] = {&rule, NULL};
