/** Explains a recording that came out empty. */
#ifndef CLI_UNSEEN_H
#define CLI_UNSEEN_H

/** Says why calls that `program` made to a traced API might not have been seen. */
void cli_say_why_unseen(const char *program);

#endif
