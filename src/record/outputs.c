#include "record/outputs.h"

#include "base/macros.h"

int sr_outputs_open(sr_outputs *outputs, const sr_config *config, uint64_t identity)
{
    sr_rotation rotation = {SR_MIB(config->numbers.max_file_size_mb), config->numbers.max_files};
    outputs->has_file = config->numbers.file_backend;
    return outputs->has_file ? sr_file_sink_open(&outputs->file, config->folder, identity, rotation)
                             : 0;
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
