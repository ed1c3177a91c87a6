#include "filters.h"

#include "terminal.h"

bool cli_parse_filters(const cli_filters *filters, sr_selection *selection)
{
    sreel_error error;
    if (sr_selection_add(selection, filters->includes.items, filters->includes.count, false,
                         &error) == SREEL_OK &&
        sr_selection_add(selection, filters->excludes.items, filters->excludes.count, true,
                         &error) == SREEL_OK)
        return true;
    cli_fail(&error);
    return false;
}
