/* Decodes as rocDecode's samples do: the parser's callbacks drive the decoder. */
#include "scenario.h"
#include "stand_ins/rocdecode.h"

#include <cerrno>
#include <stdexcept>

/* Prints all that the program can see of a call. */
#define SHOW(call)                                                                                 \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        int result = call;                                                                         \
        printf("%s = %d, errno %d\n", #call, result, errno);                                       \
    } while (0)

namespace
{

struct Player {
    void *decoder = nullptr;
};

int on_sequence(void *player, video_format *format)
{
    decoder_info info = {1, format->coded_width, format->coded_height, SURFACES, format->codec};
    SHOW(rocDecCreateDecoder(&static_cast<Player *>(player)->decoder, &info));
    return format->min_surfaces;
}

int on_decode(void *context, picture_params *picture)
{
    auto *player = static_cast<Player *>(context);
    int status = rocDecDecodeFrame(player->decoder, picture);
    if (status != 0)
        throw std::runtime_error(rocDecGetErrorName(status));
    return 1;
}

int on_display(void *player, display_info *info)
{
    if (!info)
        return 1;
    void *decoder = static_cast<Player *>(player)->decoder;
    void *planes[3];
    uint32_t pitches[3];
    int status = 0;
    SHOW(rocDecGetVideoFrame(decoder, info->index, planes, pitches, nullptr));
    SHOW(rocDecGetDecodeStatus(decoder, info->index, &status));
    printf("picture %d: pitch %u, status %d\n", info->index, pitches[0], status);
    return 1;
}

int on_sei(void *, void *)
{
    return puts("sei");
}

void *play(void *path)
{
    Player player;
    void *reader = nullptr;
    void *parser = nullptr;
    int depth = 0;
    decode_caps caps = {};
    SHOW(rocDecCreateBitstreamReader(&reader, static_cast<const char *>(path)));
    SHOW(rocDecGetBitstreamCodecType(reader, &caps.codec));
    SHOW(rocDecGetBitstreamBitDepth(reader, &depth));
    SHOW(rocDecGetDecoderCaps(&caps));

    parser_params params = {};
    params.codec = caps.codec;
    params.user_data = &player;
    params.sequence = on_sequence;
    params.decode = on_decode;
    params.display = on_display;
    params.sei = getenv("NO_SEI") ? nullptr : on_sei;
    SHOW(rocDecCreateVideoParser(&parser, &params));
    CHECK(params.user_data == &player && params.decode == on_decode);

    for (int size = 1; size > 0;) {
        uint8_t *data = nullptr;
        int64_t pts = 0;
        SHOW(rocDecGetBitstreamPicData(reader, &data, &size, &pts));
        packet next = {size ? HAS_PTS : END_OF_STREAM, uint32_t(size), data, uint64_t(pts)};
        SHOW(rocDecParseVideoData(parser, &next));
    }
    const uint32_t smaller[] = {320, 240};
    SHOW(rocDecReconfigureDecoder(player.decoder, smaller));
    SHOW(rocDecDestroyVideoParser(parser));
    SHOW(rocDecDestroyDecoder(player.decoder));
    SHOW(rocDecDestroyBitstreamReader(reader));
    return nullptr;
}

} // namespace

/* decode FILE THREADS */
SCENARIO(decode)
{
    run_threads(number(arguments[1]), play, arguments[0]);
}

SCENARIO(nulls)
{
    SHOW(rocDecCreateVideoParser(nullptr, nullptr));
    SHOW(rocDecParseVideoData(nullptr, nullptr));
    SHOW(rocDecDestroyVideoParser(nullptr));
    SHOW(rocDecCreateDecoder(nullptr, nullptr));
    SHOW(rocDecDestroyDecoder(nullptr));
    SHOW(rocDecGetDecoderCaps(nullptr));
    SHOW(rocDecDecodeFrame(nullptr, nullptr));
    SHOW(rocDecGetDecodeStatus(nullptr, -1, nullptr));
    SHOW(rocDecReconfigureDecoder(nullptr, nullptr));
    SHOW(rocDecGetVideoFrame(nullptr, -1, nullptr, nullptr, nullptr));
    SHOW(rocDecCreateBitstreamReader(nullptr, nullptr));
    SHOW(rocDecGetBitstreamCodecType(nullptr, nullptr));
    SHOW(rocDecGetBitstreamBitDepth(nullptr, nullptr));
    SHOW(rocDecGetBitstreamPicData(nullptr, nullptr, nullptr, nullptr));
    SHOW(rocDecDestroyBitstreamReader(nullptr));
    fputs("giving up\n", stderr);
    exit(3);
}
