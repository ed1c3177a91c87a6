/** Prints what NVIDIA's own CUPTI answers a profiler. With an argument, that one comes first. */
#include "driver.h"

#include <cupti_activity.h>

int main(int argc, char **argv)
{
    (void)argv;
    if (argc == 1)
        start_driver();
    printf("%d ", cuptiSubscribe(NULL, NULL, NULL));
    printf("%d ", cuptiActivityRegisterCallbacks(NULL, NULL));
    printf("%d\n", cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    start_driver();
    return 0;
}
