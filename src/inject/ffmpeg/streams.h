/** A decoder does not know which stream it serves, but the packets that it is sent do. */
#ifndef SR_INJECT_FFMPEG_STREAMS_H
#define SR_INJECT_FFMPEG_STREAMS_H

void sr_set_stream_of(const void *decoder, int stream);

/** Negative if it is unknown. */
int sr_stream_of(const void *decoder);

#endif
