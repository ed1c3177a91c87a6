/** Has no CUPTI of its own, and prints the one that it ends up with. Loads its argument first. */
#include "driver.h"

#include <link.h>

static int print_cupti(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return strstr(object->dlpi_name, "libcupti") && puts(object->dlpi_name) < 0;
}

int main(int argc, char **argv)
{
    CHECK(argc == 1 || dlopen(argv[1], RTLD_LAZY));
    start_driver();
    return dl_iterate_phdr(print_cupti, NULL);
}
