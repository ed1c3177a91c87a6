/** Finds the problems that a process stated itself, without reading its events. */
#ifndef SR_READ_NATIVE_NOTES_H
#define SR_READ_NATIVE_NOTES_H

#include "base/text.h"

typedef void sr_note_visitor(sr_text kind, sr_text message, uint64_t count, void *context);

/** Visits those of the last whole frame of the segment open at `fd`. Damage only hides them. */
void sr_read_notes(int fd, sr_note_visitor *visit, void *context);

#endif
