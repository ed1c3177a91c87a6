/** A table of figures, aligned, whose last column is a name of any length. */
#ifndef SR_EXPORT_TEXT_TABLE_H
#define SR_EXPORT_TEXT_TABLE_H

#include "base/figure.h"
#include "base/macros.h"
#include "export/text/escape.h"

enum { SR_MAX_FIGURES = 12 };

/** Fills `cells`, and returns the row's name, which must live until the next call. */
typedef sr_text sr_row_function(void *context, size_t row, sr_figure *cells);

/** `headings` has one for each figure, one for the name, and a NULL. */
void sr_print_table(FILE *stream, const char *const *headings, size_t row_count,
                    sr_row_function *make_row, void *context);

#endif
