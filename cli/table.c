#include "table.h"

void cli_print_table(const char *const *headings, size_t row_count, cli_row_function *make_row,
                     void *context)
{
    sr_figure cells[CLI_MAX_COLUMNS];
    int widths[CLI_MAX_COLUMNS];
    size_t figures = 0;
    for (; headings[figures + 1]; figures++)
        widths[figures] = (int)strlen(headings[figures]);
    for (size_t row = 0; row < row_count; row++) {
        make_row(context, row, cells);
        for (size_t i = 0; i < figures; i++)
            widths[i] = SR_MAX(widths[i], (int)strlen(cells[i].text));
    }

    for (size_t i = 0; i < figures; i++)
        printf("%*s  ", widths[i], headings[i]);
    puts(headings[figures]);
    for (size_t row = 0; row < row_count; row++) {
        sr_text name = make_row(context, row, cells);
        for (size_t i = 0; i < figures; i++)
            printf("%*s  ", widths[i], cells[i].text);
        cli_put_text(stdout, name);
        putchar('\n');
    }
}
