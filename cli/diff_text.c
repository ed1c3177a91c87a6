#include "diff_view.h"

static void put_name(sr_text name)
{
    sr_print_text(stdout, name);
}

int cli_print_diff_text(const cli_diff_view *view)
{
    static const cli_diff_style plain = {put_name, sr_print_table, ""};
    cli_print_diff_verdict(view, &plain);
    cli_print_diff_tables(view, &plain);
    return cli_finish_stdout();
}
