#include "record/outputs.h"

int sr_outputs_open(sr_outputs *outputs, const sr_config *config, uint64_t identity)
{
    outputs->has_file = config->numbers.file_backend;
    return outputs->has_file ? sr_file_sink_open(&outputs->file, config->folder, identity) : 0;
}

int sr_outputs_write(sr_outputs *outputs, sr_text frame)
{
    return outputs->has_file ? sr_file_sink_write(&outputs->file, frame) : 0;
}

int sr_outputs_close(sr_outputs *outputs)
{
    sr_held_file_close(&outputs->file.segment);
    return 0;
}

void sr_outputs_disown(sr_outputs *outputs)
{
    sr_held_file_close(&outputs->file.segment);
}
