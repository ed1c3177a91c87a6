/** Records each picture as an async span, from its submission to the end of its retrieval. */
#ifndef SR_INJECT_ROCDECODE_PICTURES_H
#define SR_INJECT_ROCDECODE_PICTURES_H

#include "inject/rocdecode/abi.h"

#include <stdbool.h>

void sr_picture_begin(const void *decoder, const rocdec_picture *picture);

/** One that ends without being retrieved counts as no item. A second end does nothing. */
void sr_picture_end(const void *decoder, int index, bool was_retrieved);

/** Ends all that a decoder still has, and forgets it. */
void sr_pictures_abandon(const void *decoder);

#endif
