/**
 * Regroups words into eight planes: every word's first byte, then every second byte, and so on.
 * Kinds, ids and the high bytes of times then lie in long runs, which compress to almost nothing.
 */
#ifndef SR_FORMAT_SHUFFLE_H
#define SR_FORMAT_SHUFFLE_H

#include <stddef.h>
#include <stdint.h>

void sr_shuffle(void *planes, const uint64_t *words, size_t count);
void sr_unshuffle(uint64_t *words, const void *planes, size_t count);

#endif
