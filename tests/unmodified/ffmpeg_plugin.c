#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

long run(const char *path);

static long decode(AVCodecContext *decoder, const AVPacket *packet)
{
    long frames = 0;
    AVFrame *frame = av_frame_alloc();
    avcodec_send_packet(decoder, packet);
    while (avcodec_receive_frame(decoder, frame) == 0)
        frames++;
    av_frame_free(&frame);
    return frames;
}

/** Counts the frames of a file's first stream. */
long run(const char *path)
{
    AVFormatContext *file = NULL;
    if (avformat_open_input(&file, path, NULL, NULL) < 0)
        return -1;
    avformat_find_stream_info(file, NULL);
    const AVCodecParameters *parameters = file->streams[0]->codecpar;
    AVCodecContext *decoder = avcodec_alloc_context3(avcodec_find_decoder(parameters->codec_id));
    avcodec_parameters_to_context(decoder, parameters);
    avcodec_open2(decoder, NULL, NULL);

    long frames = 0;
    AVPacket *packet = av_packet_alloc();
    for (; av_read_frame(file, packet) == 0; av_packet_unref(packet))
        frames += packet->stream_index == 0 ? decode(decoder, packet) : 0;
    frames += decode(decoder, NULL);
    av_packet_free(&packet);
    avcodec_free_context(&decoder);
    avformat_close_input(&file);
    return frames;
}
