/**
 * Tells a signal for our whole process group from one for us alone, which the kernel does not. It
 * is an idle process in the group, and only the former reaches it.
 */
#ifndef CLI_WITNESS_H
#define CLI_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct cli_witness {
    pid_t pid; /* negative if it could not be started: it then sees nothing */
    int socket;
} cli_witness;

/** The signals to ask about must be blocked. `last_argument` ends our own command line. */
cli_witness cli_witness_start(char *last_argument);

/** True if the signal that we have just taken has reached it too. A no takes a moment. */
bool cli_witness_saw(const cli_witness *witness, int signal);

void cli_witness_end(const cli_witness *witness);

#endif
