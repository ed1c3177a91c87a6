/* The words above the tables. */
#include "diff_view.h"

void cli_print_diff_verdict(const sr_diff_view *view, const cli_diff_style *style)
{
    const sr_diff *diff = view->diff;
    sr_print_diff_sentence(stdout, view, style->put_name);
    puts("\n");
    if (view->gate) {
        sr_print_gate(stdout, view->gate);
        putchar('\n');
    }
    sr_print_diff_scope(stdout, view);
    putchar('\n');
    SR_EACH (problem, &diff->problems)
        if (problem->is_doubt)
            printf("\n%sWarning:%s %s.\n", style->emphasis, style->emphasis,
                   sr_interned(&diff->texts, problem->message).data);
}
