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

/** In the bits above an id: a number for the current live file. */
extern SR_HIDDEN _Atomic uint32_t sr_definitions_tag;

/**
 * Defines a label or track if it is new, and copies it to the live file if it is not there.
 * @return Its id with the tag, for a site to keep; 0 when the table is full.
 */
uint32_t sr_define(const sr_compound *definition);

/** The id in what sr_define() gave. False if that was nothing, or for an earlier live file. */
static inline bool sr_untag(uint32_t tagged, uint32_t *id)
{
    *id = tagged ^ atomic_load_explicit(&sr_definitions_tag, memory_order_relaxed);
    return *id < SR_MAX_DEFINITIONS;
}

sr_words sr_definition_record(uint32_t id);

/** Changes the live file, and so the tag: it gets only the definitions that it uses. Takes NULL. */
void sr_definitions_mirror_to(sr_live_file *live);

void sr_definitions_after_fork(void);

#endif
