/** The files that commands write. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

/** False, once said, if `output` is one of the inputs under any name. */
bool cli_spares_inputs(const char *output, const char *const *inputs, size_t count);

void cli_say_written(const char *output);

#endif
