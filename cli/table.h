/** A table of figures, aligned, whose last column is a name of any length. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "terminal.h"

enum { CLI_MAX_COLUMNS = 12 };

/** Fills `cells`, and returns the row's name, which must live until the next call. */
typedef sr_text cli_row_function(void *context, size_t row, sr_figure *cells);

/** `headings` has one for each figure, one for the name, and a NULL. */
void cli_print_table(const char *const *headings, size_t row_count, cli_row_function *make_row,
                     void *context);

#endif
