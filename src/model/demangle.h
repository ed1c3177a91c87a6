#ifndef SR_MODEL_DEMANGLE_H
#define SR_MODEL_DEMANGLE_H

#include "base/text.h"

/** A C++ name as it was written, to be freed. NULL if it is not mangled, or too long to trust. */
char *sr_demangle(sr_text name);

#endif
