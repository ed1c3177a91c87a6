/**
 * The async spans that are open, so that an end can follow its begin across an edge of the window.
 * It is a bounded set of hashes, and takes no lock. With some 20,000 open it starts to only count
 * them, and may then take an end for another's.
 */
#ifndef SR_RECORD_OPEN_ASYNC_H
#define SR_RECORD_OPEN_ASYNC_H

#include <spanreel/events.h>

#include <stdbool.h>

typedef enum sr_async_fact { SR_ASYNC_WAS_RECORDED, SR_ASYNC_HOLDS_WINDOW } sr_async_fact;

void sr_open_async_add(const sreel_site *site, uint64_t id, sr_async_fact fact);

/** False if it was not there. */
bool sr_open_async_remove(const sreel_site *site, uint64_t id, sr_async_fact fact);

void sr_open_async_clear(void);

#endif
