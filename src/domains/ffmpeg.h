/** The calls of FFmpeg's libraries that move packets and frames, each as part of a stage. */
#ifndef SR_DOMAINS_FFMPEG_H
#define SR_DOMAINS_FFMPEG_H

/* After the name, role and category: the library, the parameters, and their names. */
/* clang-format off */
#define SR_FFMPEG_OPERATIONS(X)                                                                    \
    X(av_read_frame, WORK, "stage:demux", avformat,                                                \
      (void *format, av_packet *packet), (format, packet))                                         \
    X(avcodec_send_packet, WORK, "stage:decode", avcodec,                                          \
      (av_coder *coder, const av_packet *packet), (coder, packet))                                 \
    X(avcodec_receive_frame, WORK, "stage:decode", avcodec,                                        \
      (av_coder *coder, av_frame *frame), (coder, frame))
/* clang-format on */

#endif
