/** A CUDA program that has no CUPTI of its own. Prints the one that it ends up with. */
#include "driver.h"

#include <link.h>

static int print_cupti(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return strstr(object->dlpi_name, "libcupti") && puts(object->dlpi_name) < 0;
}

int main(void)
{
    start_driver();
    return dl_iterate_phdr(print_cupti, NULL);
}
