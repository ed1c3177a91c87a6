/* Someone else's wrapper, of the usual kind, which the user has in LD_PRELOAD. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int roctxRangePushA(const char *message);
int av_write_trailer(void *file);

int roctxRangePushA(const char *message)
{
    int (*next)(const char *);
    memcpy(&next, &(void *){dlsym(RTLD_NEXT, __func__)}, sizeof next);
    printf("the other wrapper saw %s\n", message);
    return next(message);
}

int av_write_trailer(void *file)
{
    int (*next)(void *);
    memcpy(&next, &(void *){dlsym(RTLD_NEXT, __func__)}, sizeof next);
    puts("the other wrapper saw the trailer");
    return next(file);
}
