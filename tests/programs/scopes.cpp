#include "scenario.h"

#include <stdexcept>
#include <string>

static void fail_inside(const std::string &name)
{
    SREEL_SCOPE("outer", "c++");
    /* Both strings are temporaries, too long to be kept inside a std::string. */
    SREEL_SCOPE_DYNAMIC((name + " made from a temporary").c_str());
    SREEL_ARGS(sreel_float("size", 1.5),
               sreel_string("file", (name + " of a long name.mp4").c_str()));
    throw std::runtime_error(name);
}

SCENARIO(exceptions)
{
    try {
        fail_inside("inner");
    } catch (const std::runtime_error &error) {
        SREEL_SCOPE("caught");
        SREEL_COUNTER("length", std::string(error.what()).size());
    }
}
