/* The first stage: reads the packets of the file's video stream. */
#include "stages.h"

int demux_open(pipeline *p)
{
    int status = avformat_open_input(&p->input, p->options->path, NULL, NULL);
    if (status < 0)
        return status;
    status = avformat_find_stream_info(p->input, NULL);
    if (status < 0)
        return status;
    int index = av_find_best_stream(p->input, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
    if (index < 0)
        return index;
    p->video = p->input->streams[index];
    return 0;
}

/* Passes over sound, subtitles and any other video. */
static int read_video_packet(pipeline *p, AVPacket *packet)
{
    for (;;) {
        FFMPEG_CALL_BEGIN("av_read_frame");
        int status = av_read_frame(p->input, packet);
        SREEL_END();
        if (status < 0 || packet->stream_index == p->video->index)
            return status;
        av_packet_unref(packet);
    }
}

int demux_run(pipeline *p)
{
    for (int64_t id = 0;; id++) {
        AVPacket *packet = av_packet_alloc();
        if (!packet)
            return AVERROR(ENOMEM);

        /* The last of these finds the end of the file, and no packet. */
        SREEL_WORK_BEGIN("demux", id, 1);
        int status = read_video_packet(p, packet);
        SREEL_END();

        if (status < 0) {
            av_packet_free(&packet);
            return status == AVERROR_EOF ? 0 : status;
        }
        /* The id travels as the timestamp, which the decoder hands on from a packet to its frame.
         * The file's own timestamps would not do as ids: they can be missing, or repeat. */
        packet->pts = id;
        if (!queue_push(p->packets, packet))
            return 0;
    }
}
