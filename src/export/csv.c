/** The spans as one flat table, for a spreadsheet or a data frame. */
#include "export/export.h"
#include "sql/query.h"

/* JSON has no infinity, and quote() keeps the digits of a real that JSON functions would round. */
static const char flat_spans[] =
    "SELECT s.id, s.name, s.category, s.start_ns, s.duration_ns, s.self_ns, s.depth, s.role,"
    "  s.unfinished, s.parent_id, s.launch_id, s.track_id, t.name AS track, t.tid, t.device,"
    "  t.stream, p.name AS process, p.pid, p.host, p.rank,"
    "  (SELECT json_group_object("
    "     iif(unit = '', key, key || ' [' || unit || ']'),"
    "     CASE WHEN typeof(value) != 'real' THEN value"
    "          WHEN abs(value) < 1e999 THEN json(quote(value))"
    "          ELSE CAST(value AS TEXT) END)"
    "   FROM args WHERE span_id = s.id) AS args "
    "FROM spans s CROSS JOIN tracks t ON t.id = s.track_id"
    "  CROSS JOIN processes p ON p.id = t.process_id";

static bool write_spans(const sreel_trace *trace, sr_output *out, bool raw)
{
    sr_query query;
    if (sr_query_open(&query, trace) && sr_query_prepare(&query, flat_spans, NULL) == SREEL_OK)
        sr_query_write_csv(&query, out, raw);
    bool ok = sr_query_check(&query, NULL) == SREEL_OK;
    sr_query_close(&query);
    return ok;
}

bool sr_write_csv(const sreel_trace *trace, sr_output *out)
{
    return write_spans(trace, out, false);
}

bool sr_write_raw_csv(const sreel_trace *trace, sr_output *out)
{
    return write_spans(trace, out, true);
}
