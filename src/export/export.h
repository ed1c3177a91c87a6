/** Writes a trace in the format that a file's suffix asks for. A new one is a file and a row. */
#ifndef SR_EXPORT_EXPORT_H
#define SR_EXPORT_EXPORT_H

#include "model/trace.h"
#include "wire/output.h"

/** Lets a caller refuse a bad name before it spends time on loading. */
sreel_status sr_export_check_suffix(const char *path, sreel_error *error);

sreel_status sr_export(const sreel_trace *trace, const char *path, sreel_error *error);

/** The same, but CSV keeps text exact even where a spreadsheet would run it as a formula. */
sreel_status sr_export_raw(const sreel_trace *trace, const char *path, sreel_error *error);

/* The writers. They return false when memory runs out. */
bool sr_write_perfetto(const sreel_trace *trace, sr_output *out);
bool sr_write_chrome(const sreel_trace *trace, sr_output *out);
bool sr_write_packed(const sreel_trace *trace, sr_output *out);
bool sr_write_sqlite(const sreel_trace *trace, sr_output *out);
bool sr_write_csv(const sreel_trace *trace, sr_output *out);
bool sr_write_raw_csv(const sreel_trace *trace, sr_output *out);

#endif
