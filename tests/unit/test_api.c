#include "unit.h"

#include <spanreel/ranges.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static sreel_trace *load(const sreel_load_options *options)
{
    char path[] = "/tmp/spanreel-test-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs("[{\"ph\":\"X\",\"name\":\"outer\",\"pid\":3,\"tid\":4,\"ts\":10,\"dur\":5},"
          "{\"ph\":\"X\",\"name\":\"inner\",\"cat\":\"io\",\"pid\":3,\"tid\":4,\"ts\":11,\"dur\":1,"
          "\"args\":{\"n\":7,\"dims\":[1, 2]}},"
          "{\"ph\":\"i\",\"name\":\"mark\",\"pid\":3,\"tid\":4,\"ts\":12},"
          "{\"ph\":\"C\",\"name\":\"load\",\"pid\":3,\"ts\":13,\"args\":{\"value\":0.5}},"
          "{\"ph\":\"E\",\"pid\":3,\"tid\":4,\"ts\":14}]",
          file);
    fclose(file);
    sreel_trace *trace;
    assert_int_equal(sreel_trace_load((const char *[]){path}, 1, options, &trace, NULL), SREEL_OK);
    unlink(path);
    return trace;
}

TEST(a_trace_can_be_walked)
{
    sreel_trace *trace = load(NULL);
    sreel_trace_info info = {.size = sizeof info};
    sreel_trace_get_info(trace, &info);
    assert_int_equal(info.origin_ns, 10000);

    sreel_track_info track = {.size = sizeof track};
    assert_true(sreel_trace_get_track(trace, 0, &track));
    assert_int_equal(track.tid, 4);
    assert_false(sreel_trace_get_track(trace, 1, &track));

    sreel_span_info span = {.size = sizeof span};
    assert_true(sreel_trace_get_span(trace, 0, 1, &span));
    assert_string_equal(span.category, "io");
    assert_int_equal(span.start_ns, 1000);
    assert_int_equal(span.parent, 0);
    assert_false(sreel_trace_get_span(trace, 0, 2, &span));

    sreel_arg_info arg = {.size = sizeof arg};
    assert_true(sreel_trace_get_arg(trace, span.args, 0, &arg) && arg.integer == 7);
    assert_true(sreel_trace_get_arg(trace, span.args, 1, &arg) && arg.type == SREEL_ARG_JSON);
    assert_string_equal(arg.string, "[1,2]");
    assert_false(sreel_trace_get_arg(trace, span.args, 2, &arg));

    assert_true(sreel_trace_get_instant(trace, 0, 0, &span));
    assert_string_equal(span.name, "mark");
    sreel_sample_info sample = {.size = sizeof sample};
    assert_true(sreel_trace_get_sample(trace, 0, 0, &sample) && sample.value == 0.5);
    sreel_problem_info problem = {.size = sizeof problem};
    assert_true(sreel_trace_get_problem(trace, 0, &problem));
    assert_string_equal(problem.kind, "unmatched-end");
    sreel_trace_free(trace);
}

TEST(an_older_caller_gets_only_the_fields_that_it_has)
{
    sreel_trace *trace = load(&(sreel_load_options){sizeof(sreel_load_options), .skip_args = 1});
    sreel_span_info span = {.size = offsetof(sreel_span_info, role), .role = 99};
    assert_true(sreel_trace_get_span(trace, 0, 1, &span));
    assert_int_equal(span.args, 0);
    assert_int_equal(span.role, 99);
    sreel_trace_free(trace);
}

TEST(actions_know_the_ranges_around_them)
{
    sreel_trace *trace = load(NULL);
    sreel_ranges *ranges;
    assert_int_equal(sreel_ranges_create(trace, &ranges, NULL), SREEL_OK);
    assert_int_equal(sreel_num_ranges(ranges), 1);
    assert_string_equal(sreel_range_name(ranges, 0), "thread 4");
    assert_int_equal(sreel_num_actions(ranges, 0), 1);
    sreel_action_info action = {.size = sizeof action};
    assert_true(sreel_action_by_idx(ranges, 0, 0, &action));
    assert_string_equal(action.name, "inner");
    assert_false(sreel_action_by_idx(ranges, 0, 1, &action));
    sreel_nvtx_range_info open = {.size = sizeof open};
    assert_true(sreel_action_nvtx_range(ranges, 0, 0, 0, &open));
    assert_string_equal(open.name, "outer");
    assert_false(sreel_action_nvtx_range(ranges, 0, 0, 2, &open));

    bool selected = false;
    sreel_error error;
    const char *outer[] = {"[outer", NULL};
    assert_true(sreel_actions_by_nvtx(ranges, 0, outer, NULL, &selected, NULL) == SREEL_OK &&
                selected);
    assert_true(sreel_actions_by_nvtx(ranges, 0, NULL, outer, &selected, NULL) == SREEL_OK &&
                !selected);
    assert_int_equal(
        sreel_actions_by_nvtx(ranges, 0, (const char *[]){"a//b", NULL}, NULL, &selected, &error),
        SREEL_ERR_ARGUMENT);
    assert_non_null(strstr(error.message, "at character 3: a name is missing"));
    sreel_ranges_free(ranges);
    sreel_trace_free(trace);
}

RUN_TESTS(cmocka_unit_test(actions_know_the_ranges_around_them),
          cmocka_unit_test(a_trace_can_be_walked),
          cmocka_unit_test(an_older_caller_gets_only_the_fields_that_it_has))
