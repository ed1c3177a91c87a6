/** Runs a program as if we were not there: it has our streams, and gets our signals. */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include "witness.h"

#include <signal.h>
#include <sys/types.h>

/* As env(1) has them. */
enum { CLI_CANNOT_RECORD = 125, CLI_CANNOT_EXECUTE = 126, CLI_NOT_FOUND = 127 };

typedef struct cli_child {
    pid_t pid;
    sigset_t awaited;
    cli_witness witness;
} cli_child;

/**
 * Returns 0 once the program runs; or says why it cannot, and returns one of the statuses above.
 */
int cli_child_start(cli_child *child, char **arguments);

/** The status that a shell would give: 128 plus the signal, if one killed it. */
int cli_child_wait(const cli_child *child);

#endif
