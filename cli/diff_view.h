/** A comparison, as its three forms show it. Text and Markdown share their words and tables. */
#ifndef CLI_DIFF_VIEW_H
#define CLI_DIFF_VIEW_H

#include "analyze/diff/gate.h"
#include "export/text/table.h"
#include "terminal.h"

typedef struct cli_diff_view {
    const sr_diff *diff;
    const char *statistic;
    const sr_gate *gate; /* NULL: none was asked for */
} cli_diff_view;

int cli_print_diff_text(const cli_diff_view *view);
int cli_print_diff_markdown(const cli_diff_view *view);
int cli_print_diff_json(const cli_diff_view *view);

/** What differs between the forms for people. */
typedef struct cli_diff_style {
    void (*put_name)(sr_text name);
    void (*print_table)(FILE *stream, const char *const *headings, size_t row_count,
                        sr_row_function *make_row, void *context);
    const char *emphasis; /* stands on both sides of what matters most */
} cli_diff_style;

/** The opening sentence, the gate's result, what was compared, and the doubts. */
void cli_print_diff_verdict(const cli_diff_view *view, const cli_diff_style *style);

void cli_print_diff_tables(const cli_diff_view *view, const cli_diff_style *style);

/** "slower", "faster", "same", "new" or "gone". */
const char *cli_verdict_name(sr_verdict verdict);

#endif
