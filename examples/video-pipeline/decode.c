/* The second stage: turns packets into frames. */
#include "stages.h"

/* The frames that one packet released: usually one, but a decoder holds some back to reorder. */
typedef struct batch {
    AVFrame **frames;
    int count;
} batch;

int decode_open(pipeline *p)
{
    const AVCodec *codec = avcodec_find_decoder(p->video->codecpar->codec_id);
    if (!codec)
        return AVERROR_DECODER_NOT_FOUND;
    p->decoder = avcodec_alloc_context3(codec);
    if (!p->decoder)
        return AVERROR(ENOMEM);
    int status = avcodec_parameters_to_context(p->decoder, p->video->codecpar);
    if (status < 0)
        return status;
    /* With threads of its own, the decoder would work outside our spans. */
    p->decoder->thread_count = 1;
    return avcodec_open2(p->decoder, codec, NULL);
}

static int receive_frame(AVCodecContext *decoder, batch *out)
{
    AVFrame *frame = av_frame_alloc();
    if (!frame)
        return AVERROR(ENOMEM);

    FFMPEG_CALL_BEGIN("avcodec_receive_frame");
    int status = avcodec_receive_frame(decoder, frame);
    SREEL_END();

    if (status >= 0)
        status = av_dynarray_add_nofree(&out->frames, &out->count, frame);
    if (status < 0)
        av_frame_free(&frame);
    return status;
}

/* A NULL packet asks for the frames that are still held back. */
static int decode_packet(AVCodecContext *decoder, const AVPacket *packet, batch *out)
{
    FFMPEG_CALL_BEGIN("avcodec_send_packet");
    int status = avcodec_send_packet(decoder, packet);
    SREEL_END();

    while (status >= 0)
        status = receive_frame(decoder, out);

    /* As a player does, go on after a damaged packet. FFmpeg has logged it. */
    bool go_on =
        status == AVERROR(EAGAIN) || status == AVERROR_EOF || status == AVERROR_INVALIDDATA;
    return go_on ? 0 : status;
}

int decode_run(pipeline *p)
{
    for (int64_t id = 0;; id++) {
        AVPacket *packet = queue_pop(p->packets);
        bool ended = !packet;
        batch decoded = {0};

        /* Packets come in the order of their ids. The flush at the end is work on no new item. */
        SREEL_WORK_BEGIN("decode", id, ended ? 0 : 1);
        int status = decode_packet(p->decoder, packet, &decoded);
        av_packet_free(&packet);
        SREEL_END();

        for (int i = 0; i < decoded.count; i++)
            queue_push(p->frames, decoded.frames[i]);
        av_free(decoded.frames);
        if (ended || status < 0)
            return status;
    }
}
