/* Programs that look for libraries as they run. */
#include "scenario.h"
#include "stand_ins/rocdecode.h"
#include "stand_ins/roctx.h"

#include <dlfcn.h>
#include <string.h>

int av_read_frame(void *file, void *packet);

#pragma weak av_read_frame
#pragma weak rocDecCreateBitstreamReader
#pragma weak rocDecGetDecoderCaps
#pragma weak roctxRangePushA

SCENARIO(probes)
{
    static const char *const names[] = {"av_read_frame", "rocDecCreateBitstreamReader",
                                        "rocDecGetDecoderCaps", "roctxRangePushA"};
    static int (*volatile in_data)(const char *) = roctxRangePushA;
    printf("weak: %d %d %d %d %d\n", !!av_read_frame, !!rocDecCreateBitstreamReader,
           !!rocDecGetDecoderCaps, !!roctxRangePushA, !!in_data);
    printf("dlerror: %d\n", !!dlerror());
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        printf("%s: %d\n", names[i], !!dlsym(RTLD_DEFAULT, names[i]));
    if (rocDecGetDecoderCaps)
        puts(rocDecGetErrorName(rocDecGetDecoderCaps(NULL)));
}

/* plugins ARGUMENT FILE...: loads each as Python would, runs them all twice, and unloads them. */
SCENARIO(plugins)
{
    void *plugins[4];
    size_t count = 0;
    for (; count < 4 && arguments[count + 1]; count++)
        CHECK((plugins[count] = dlopen(arguments[count + 1], RTLD_NOW | RTLD_LOCAL)) != NULL);
    for (size_t i = 0; i < 2 * count; i++) {
        long (*run)(const char *);
        memcpy(&run, &(void *){dlsym(plugins[i % count], "run")}, sizeof run);
        long result = run(arguments[0]);
        printf("%ld, dlerror %d\n", result, !!dlerror());
    }
    for (size_t i = 0; i < count; i++) {
        dlclose(plugins[i]);
        printf("still loaded: %d\n", !!dlopen(arguments[i + 1], RTLD_NOW | RTLD_NOLOAD));
    }
}
