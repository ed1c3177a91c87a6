/** The public face of libspanreel-analysis. */
#include <spanreel/analysis.h>

#include "base/error.h"
#include "export/export.h"
#include "read/load.h"

#include <locale.h>

sreel_status sreel_trace_load(const char *const *paths, size_t path_count, sreel_trace **trace,
                              sreel_error *error)
{
    if (!paths || path_count == 0 || !trace)
        return sr_fail(error, SREEL_ERR_ARGUMENT,
                       "loading needs a path, and a place for the trace");
    return sr_load(paths, path_count, (sr_load_options){0}, trace, error);
}

sreel_status sreel_trace_save(const sreel_trace *trace, const char *path, sreel_error *error)
{
    if (!trace || !path)
        return sr_fail(error, SREEL_ERR_ARGUMENT, "saving needs a trace and a path");
    /* The program's locale may write a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t before = uselocale(plain);
    sreel_status status = sr_export(trace, path, error);
    uselocale(before);
    freelocale(plain);
    return status;
}

void sreel_trace_free(sreel_trace *trace)
{
    sr_trace_free(trace);
}
