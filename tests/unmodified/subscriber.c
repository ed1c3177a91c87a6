/* A tool to preload. It prints the calls that the variable FOLLOW chooses. */
#include <spanreel/apitrace.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print(const sreel_api_record *call, sreel_api_phase phase, uint64_t *slot, void *out)
{
    if (phase == SREEL_API_ENTER)
        *slot = call->arg_count;
    errno = ERANGE; /* the program must not see this */
    if (phase == SREEL_API_ENTER)
        return;
    fprintf(out, "%d %s", call->operation, call->name);
    for (size_t i = 0; i < call->arg_count; i++) {
        const sreel_arg *arg = &call->args[i];
        fprintf(out, " %s%s=", i < *slot ? "" : "out:", arg->key);
        if (arg->type == SREEL_ARG_STRING)
            fputs(arg->value.string, out);
        else
            fprintf(out, "%" PRId64, arg->value.integer);
    }
    fprintf(out, " -> %" PRId64 "\n", call->result);
}

__attribute__((constructor)) static void subscribe(void)
{
    sreel_api_subscriber *subscriber;
    sreel_error error;
    if (sreel_api_subscribe(getenv("FOLLOW"), print, stderr, &subscriber, &error) != SREEL_OK)
        fprintf(stderr, "%s\n", error.message);
}
