/* A function or two of each library that is interposed. They return at once. */
#ifndef BENCH_EMPTY_LIBRARIES_H
#define BENCH_EMPTY_LIBRARIES_H

int av_read_frame(void *file, void *packet);
int avcodec_receive_frame(void *decoder, void *frame);
int rocDecGetDecodeStatus(void *decoder, int index, void *status);
int roctxRangePushA(const char *message);
int roctxRangePop(void);

#endif
