#include "result_table.h"

#include "base/error.h"
#include "terminal.h"

enum {
    PAGE_ROWS = 10000, /* that are measured before they are printed */
    MAX_PADDING = 80,  /* so that one long kernel name does not push every row off the screen */
};

typedef struct column {
    int width;
    bool has_numbers;
} column;

/** Escaped text holds no NUL, so one ends each cell. */
typedef struct page {
    FILE *stream;
    char *cells;
    size_t size;
} page;

static void add_cell(page *self, sr_text text)
{
    sr_print_text(self->stream, text);
    fputc('\0', self->stream);
}

static int count_characters(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

static void print_page(const page *self, column *columns, int count)
{
    const char *end = self->cells + self->size;
    int at = 0;
    for (const char *cell = self->cells; cell < end;
         cell += strlen(cell) + 1, at = (at + 1) % count)
        columns[at].width = SR_MAX(columns[at].width, SR_MIN(count_characters(cell), MAX_PADDING));
    for (const char *cell = self->cells; cell < end;
         cell += strlen(cell) + 1, at = (at + 1) % count) {
        int padding = SR_MAX(columns[at].width - count_characters(cell), 0);
        bool is_last = at + 1 == count;
        printf("%*s%s%*s%s", columns[at].has_numbers ? padding : 0, "", cell,
               columns[at].has_numbers || is_last ? 0 : padding, "", is_last ? "\n" : "  ");
    }
}

/** Takes the current row, if there is one, and those after it. Each page has the headings. */
static void fill_page(page *self, sr_query *query, column *columns, int count)
{
    for (int i = 0; i < count; i++)
        add_cell(self, sr_text_of(sqlite3_column_name(query->statement, i)));
    for (int row = 0; row < PAGE_ROWS && query->status == SQLITE_ROW; row++) {
        for (int i = 0; i < count; i++) {
            char digits[SR_MAX_DOUBLE_TEXT];
            columns[i].has_numbers |= sr_query_is_number(query, i);
            add_cell(self, sr_query_text(query, i, digits));
        }
        sr_query_next(query);
    }
}

sreel_status cli_print_result(sr_query *query, sreel_error *error)
{
    int count = sqlite3_column_count(query->statement);
    column *columns = calloc((size_t)count, sizeof *columns);
    bool ok = columns;
    bool has_more = sr_query_next(query) || query->status == SQLITE_DONE;
    for (; ok && has_more; has_more = query->status == SQLITE_ROW) {
        page self = {0};
        self.stream = open_memstream(&self.cells, &self.size);
        if (self.stream)
            fill_page(&self, query, columns, count);
        ok = self.stream && fclose(self.stream) == 0;
        if (ok)
            print_page(&self, columns, count);
        free(self.cells);
    }
    free(columns);
    return ok ? SREEL_OK : sr_fail_memory(error);
}
