/** A comparison, as text or as Markdown, which share their words and tables. */
#ifndef CLI_DIFF_VIEW_H
#define CLI_DIFF_VIEW_H

#include "export/diff_words.h"
#include "table.h"

int cli_print_diff_text(const sr_diff_view *view);
int cli_print_diff_markdown(const sr_diff_view *view);

/** What differs between the forms for people. */
typedef struct cli_diff_style {
    sr_name_printer *put_name;
    void (*print_table)(const char *const *headings, size_t row_count, cli_row_function *make_row,
                        void *context);
    const char *emphasis; /* stands on both sides of what matters most */
} cli_diff_style;

/** The opening sentence, the gate's result, what was compared, and the doubts. */
void cli_print_diff_verdict(const sr_diff_view *view, const cli_diff_style *style);

void cli_print_diff_tables(const sr_diff_view *view, const cli_diff_style *style);

#endif
