/**
 * The process's labels and tracks, numbered by content. Ids are cached in users' static sites, so
 * they last as long as the process, and through a fork. Finding one takes no lock.
 */
#ifndef SR_RECORD_DEFINITIONS_H
#define SR_RECORD_DEFINITIONS_H

#include "record/live_file.h"

enum {
    SR_MAX_DEFINITION_BYTES = 64 << 20,
    SR_MAX_TEXT = 4096, /* bytes of a name, category, key or string value */
};

/** The id of a label or track, defined now if it is new. 0 when the table is full. */
uint32_t sr_define(const sr_compound *definition);

sr_words sr_definition_record(uint32_t id);

/** Copies all definitions into `live`, and new ones before their ids are given out. NULL stops. */
void sr_definitions_mirror_to(sr_live_file *live);

void sr_definitions_after_fork(void);

#endif
