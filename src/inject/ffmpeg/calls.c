#include "inject/ffmpeg/calls.h"

#include "inject/ffmpeg/streams.h"

#define ENTER(call, ...) SR_ENTER(&(call)->report, __VA_ARGS__)

/* Probing a file decodes a few frames, which the program will decode again. */
static _Thread_local unsigned open_probes;

static SR_ALWAYS_INLINE void add(sr_av_call *call, const char *key, int64_t value)
{
    sr_call_add_int(&call->report, key, value);
}

static SR_ALWAYS_INLINE void add_pts(sr_av_call *call, int64_t pts)
{
    if (pts != AV_NO_PTS)
        add(call, "pts", pts);
}

static SR_ALWAYS_INLINE void add_packet(sr_av_call *call, const av_packet *packet)
{
    if (call->knows_structs && packet) {
        add(call, "size", packet->size);
        add_pts(call, packet->pts);
    }
}

static SR_ALWAYS_INLINE void add_packet_of_file(sr_av_call *call, const void *file,
                                                const av_packet *packet)
{
    sr_call_add_handle(&call->report, "file", file);
    if (call->knows_structs && packet)
        add(call, "stream", packet->stream);
    add_packet(call, packet);
}

static SR_ALWAYS_INLINE void add_frame(sr_av_call *call, const av_frame *frame)
{
    if (!call->knows_structs || !frame)
        return;
    if (frame->samples > 0) {
        add(call, "samples", frame->samples);
    } else {
        add(call, "width", frame->width);
        add(call, "height", frame->height);
    }
    add_pts(call, frame->pts);
}

static SR_ALWAYS_INLINE void add_codec(sr_av_call *call, const av_coder *coder)
{
    if (call->knows_structs && coder && coder->codec)
        sr_call_add(&call->report, sreel_string("codec", coder->codec->name));
}

static SR_ALWAYS_INLINE void add_decoder(sr_av_call *call, const av_coder *decoder)
{
    int stream = sr_stream_of(decoder);
    if (stream >= 0)
        add(call, "stream", stream);
    add_codec(call, decoder);
}

/** "Try again" and the end of a stream are negative, as errors are. */
static SR_ALWAYS_INLINE int gave_frame(sr_av_call *call, const av_frame *frame, int result)
{
    call->made_item = result >= 0;
    if (result >= 0)
        add_frame(call, frame);
    return result;
}

/* Demuxing. */

int sr_trace_avformat_open_input(sr_av_call *call, avformat_open_input *real, void **file,
                                 const char *url, const void *format, void **options)
{
    /* The URL is left out: it may hold a password. */
    int result = ENTER(call, real(file, url, format, options));
    if (result >= 0)
        sr_call_add_handle(&call->report, "file", *file);
    return result;
}

int sr_trace_avformat_find_stream_info(sr_av_call *call, avformat_find_stream_info *real,
                                       void *file, void **options)
{
    sr_call_add_handle(&call->report, "file", file);
    open_probes++;
    int result = ENTER(call, real(file, options));
    open_probes--;
    return result;
}

int sr_trace_av_read_frame(sr_av_call *call, av_read_frame *real, void *file, av_packet *packet)
{
    int result = ENTER(call, real(file, packet));
    call->made_item = result >= 0;
    add_packet_of_file(call, file, result >= 0 ? packet : NULL);
    return result;
}

/* Decoding. */

int sr_trace_avcodec_send_packet(sr_av_call *call, avcodec_send_packet *real, av_coder *decoder,
                                 const av_packet *packet)
{
    if (call->knows_structs && packet && packet->size > 0) /* an empty one only flushes */
        sr_set_stream_of(decoder, packet->stream);
    add_decoder(call, decoder);
    add_packet(call, packet);
    return ENTER(call, real(decoder, packet));
}

static SR_ALWAYS_INLINE int decoded(sr_av_call *call, const av_frame *frame, int result)
{
    gave_frame(call, frame, result);
    call->made_item &= open_probes == 0;
    return result;
}

int sr_trace_avcodec_receive_frame(sr_av_call *call, avcodec_receive_frame *real, av_coder *decoder,
                                   av_frame *frame)
{
    add_decoder(call, decoder);
    return decoded(call, frame, ENTER(call, real(decoder, frame)));
}

int sr_trace_avcodec_receive_frame_flags(sr_av_call *call, avcodec_receive_frame_flags *real,
                                         av_coder *decoder, av_frame *frame, unsigned flags)
{
    add_decoder(call, decoder);
    return decoded(call, frame, ENTER(call, real(decoder, frame, flags)));
}

/* Filtering. Filters run in whichever of these calls the program lets them. */

int sr_trace_av_buffersrc_add_frame(sr_av_call *call, av_buffersrc_add_frame *real, void *source,
                                    av_frame *frame)
{
    add_frame(call, frame);
    return ENTER(call, real(source, frame));
}

int sr_trace_av_buffersrc_add_frame_flags(sr_av_call *call, av_buffersrc_add_frame_flags *real,
                                          void *source, av_frame *frame, int flags)
{
    add_frame(call, frame);
    return ENTER(call, real(source, frame, flags));
}

int sr_trace_av_buffersrc_write_frame(sr_av_call *call, av_buffersrc_write_frame *real,
                                      void *source, av_frame *frame)
{
    return sr_trace_av_buffersrc_add_frame(call, real, source, frame);
}

int sr_trace_av_buffersrc_close(sr_av_call *call, av_buffersrc_close *real, void *source,
                                int64_t pts, unsigned flags)
{
    return ENTER(call, real(source, pts, flags));
}

int sr_trace_avfilter_graph_request_oldest(sr_av_call *call, avfilter_graph_request_oldest *real,
                                           void *graph)
{
    return ENTER(call, real(graph));
}

int sr_trace_av_buffersink_get_frame(sr_av_call *call, av_buffersink_get_frame *real, void *sink,
                                     av_frame *frame)
{
    return gave_frame(call, frame, ENTER(call, real(sink, frame)));
}

int sr_trace_av_buffersink_get_frame_flags(sr_av_call *call, av_buffersink_get_frame_flags *real,
                                           void *sink, av_frame *frame, int flags)
{
    int result = gave_frame(call, frame, ENTER(call, real(sink, frame, flags)));
    call->made_item &= !(flags & AV_SINK_PEEKS);
    return result;
}

int sr_trace_av_buffersink_get_samples(sr_av_call *call, av_buffersink_get_samples *real,
                                       void *sink, av_frame *frame, int samples)
{
    return gave_frame(call, frame, ENTER(call, real(sink, frame, samples)));
}

/* Scaling. */

int sr_trace_sws_scale(sr_av_call *call, sws_scale *real, void *scaler, const void *from,
                       const int *from_strides, int first_row, int rows, const void *to,
                       const int *to_strides)
{
    add(call, "first_row", first_row);
    add(call, "rows", rows);
    int result = ENTER(call, real(scaler, from, from_strides, first_row, rows, to, to_strides));
    call->made_item = result >= 0 && first_row == 0; /* a picture may come in slices */
    return result;
}

int sr_trace_sws_scale_frame(sr_av_call *call, sws_scale_frame *real, void *scaler, av_frame *to,
                             const av_frame *from)
{
    return gave_frame(call, to, ENTER(call, real(scaler, to, from)));
}

/* Encoding. */

int sr_trace_avcodec_send_frame(sr_av_call *call, avcodec_send_frame *real, av_coder *encoder,
                                const av_frame *frame)
{
    add_codec(call, encoder);
    add_frame(call, frame);
    return ENTER(call, real(encoder, frame));
}

int sr_trace_avcodec_receive_packet(sr_av_call *call, avcodec_receive_packet *real,
                                    av_coder *encoder, av_packet *packet)
{
    add_codec(call, encoder);
    int result = ENTER(call, real(encoder, packet));
    call->made_item = result >= 0;
    add_packet(call, result >= 0 ? packet : NULL);
    return result;
}

/* Muxing. */

int sr_trace_av_write_frame(sr_av_call *call, av_write_frame *real, void *file, av_packet *packet)
{
    add_packet_of_file(call, file, packet); /* now, as interleaving empties it */
    int result = ENTER(call, real(file, packet));
    call->made_item = result >= 0 && packet;
    return result;
}

int sr_trace_av_interleaved_write_frame(sr_av_call *call, av_interleaved_write_frame *real,
                                        void *file, av_packet *packet)
{
    return sr_trace_av_write_frame(call, real, file, packet);
}

int sr_trace_av_write_trailer(sr_av_call *call, av_write_trailer *real, void *file)
{
    sr_call_add_handle(&call->report, "file", file);
    return ENTER(call, real(file));
}
