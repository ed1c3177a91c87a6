#include "stand_ins/roctx.h"

long run(const char *message);

/** The id tells which library was reached. */
long run(const char *message)
{
    uint64_t id = roctxRangeStartA(message);
    roctxRangeStop(id);
    return (long)id;
}
