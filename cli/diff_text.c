#include "diff_view.h"

int cli_print_diff_text(const sr_diff_view *view)
{
    static const cli_diff_style plain = {cli_put_text, cli_print_table, ""};
    cli_print_diff_verdict(view, &plain);
    cli_print_diff_tables(view, &plain);
    return cli_finish_stdout();
}
