#include "export/export.h"

#include "base/error.h"

#include <errno.h>

typedef bool write_function(const sreel_trace *trace, sr_output *out);

typedef struct format {
    const char *suffix;
    write_function *write;
    write_function *write_raw; /* where that differs */
    bool gzip;
} format;

static const format formats[] = {
    {".pftrace", .write = sr_write_perfetto},
    {".json", .write = sr_write_chrome},
    {".json.gz", .write = sr_write_chrome, .gzip = true},
    {".sqlite", .write = sr_write_sqlite},
    {".csv", .write = sr_write_csv, .write_raw = sr_write_raw_csv},
    {".sreel", .write = sr_write_packed},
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

static sreel_status write_file(const sreel_trace *trace, const char *path, bool raw,
                               sreel_error *error)
{
    const format *chosen = find_format(path, error);
    if (!chosen)
        return SREEL_ERR_ARGUMENT;
    sr_output out;
    sreel_status status = sr_output_open(&out, path, chosen->gzip, error);
    if (status != SREEL_OK)
        return status;
    write_function *write = raw && chosen->write_raw ? chosen->write_raw : chosen->write;
    if (!write(trace, &out))
        sr_output_fail(&out, ENOMEM);
    return sr_output_close(&out, error);
}

sreel_status sr_export(const sreel_trace *trace, const char *path, sreel_error *error)
{
    return write_file(trace, path, false, error);
}

sreel_status sr_export_raw(const sreel_trace *trace, const char *path, sreel_error *error)
{
    return write_file(trace, path, true, error);
}
