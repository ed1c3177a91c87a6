#ifndef SR_BASE_QUOTE_H
#define SR_BASE_QUOTE_H

#include <stddef.h>

/** Writes a path as a shell needs it, so that advice can be pasted. One too long becomes FILE. */
void sr_quote_for_shell(char *quoted, size_t capacity, const char *path);

#endif
