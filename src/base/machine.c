#include "base/machine.h"

#include "base/macros.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

uint64_t sr_machine_memory(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    char limit[32] = "";
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (file) {
        uint64_t allowed = fgets(limit, sizeof limit, file) ? strtoull(limit, NULL, 10) : 0;
        bytes = allowed ? SR_MIN(bytes, allowed) : bytes;
        fclose(file);
    }
    return bytes;
}

unsigned sr_machine_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}
