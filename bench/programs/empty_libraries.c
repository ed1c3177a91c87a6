#include "empty_libraries.h"

#define UNUSED __attribute__((unused))

int av_read_frame(UNUSED void *file, UNUSED void *packet)
{
    return 0;
}

int avcodec_receive_frame(UNUSED void *decoder, UNUSED void *frame)
{
    return 0;
}

int rocDecGetDecodeStatus(UNUSED void *decoder, UNUSED int index, UNUSED void *status)
{
    return 0;
}

int roctxRangePushA(UNUSED const char *message)
{
    return 0;
}

int roctxRangePop(void)
{
    return 0;
}
