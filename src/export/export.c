#include "export/export.h"

#include "base/error.h"

#include <errno.h>

typedef struct format {
    const char *suffix;
    bool (*write)(const sreel_trace *trace, sr_output *out);
    bool gzip;
} format;

static const format formats[] = {
    {".pftrace", sr_write_perfetto, false},
    {".json", sr_write_chrome, false},
    {".json.gz", sr_write_chrome, true},
    {".sreel", sr_write_packed, false},
};

static const format *find_format(const char *path, sreel_error *error)
{
    char suffixes[128];
    char *at = suffixes;
    for (size_t i = 0; i < SR_COUNTOF(formats); i++) {
        if (sr_text_ends_with(sr_text_of(path), sr_text_of(formats[i].suffix)))
            return &formats[i];
        at = stpcpy(stpcpy(at, i == 0                        ? ""
                               : i + 1 < SR_COUNTOF(formats) ? ", "
                                                             : " or "),
                    formats[i].suffix);
    }
    sr_fail(error, SREEL_ERR_ARGUMENT,
            "cannot tell what to write from the name %.300s: end it in %s", path, suffixes);
    return NULL;
}

sreel_status sr_export_check_suffix(const char *path, sreel_error *error)
{
    return find_format(path, error) ? SREEL_OK : SREEL_ERR_ARGUMENT;
}

sreel_status sr_export(const sreel_trace *trace, const char *path, sreel_error *error)
{
    const format *chosen = find_format(path, error);
    if (!chosen)
        return SREEL_ERR_ARGUMENT;
    sr_output out;
    sreel_status status = sr_output_open(&out, path, chosen->gzip, error);
    if (status != SREEL_OK)
        return status;
    if (!chosen->write(trace, &out))
        sr_output_fail(&out, ENOMEM);
    return sr_output_close(&out, error);
}
