/** An interner of keys and an array beside it, as a map whose memory is charged to a builder. */
#ifndef SR_MODEL_MAP_H
#define SR_MODEL_MAP_H

#include "model/builder.h"

/** The item of `vec` with this key, zeroed if it is new; or NULL. Valid until the next new one. */
#define SR_MAP_ITEM(builder, keys, key, vec)                                                       \
    __extension__({                                                                                \
        uint32_t at = sr_builder_failed(builder) ? SR_NONE : sr_intern(keys, &(key), sizeof(key)); \
        bool exists = sr_builder_check(builder, at != SR_NONE) &&                                  \
                      (at < (vec)->count ||                                                        \
                       (sr_builder_charge(builder, sizeof(key) + SR_INTERNER_OVERHEAD) &&          \
                        SR_BUILDER_PUSH(builder, vec, (__typeof__(*(vec)->items)){0})));           \
        exists ? &(vec)->items[at] : NULL;                                                         \
    })

/** As SR_MAP_ITEM, but NULL for a key that is new. */
#define SR_MAP_FIND(keys, key, vec)                                                                \
    __extension__({                                                                                \
        uint32_t at = sr_interner_find(keys, &(key), sizeof(key));                                 \
        at < (vec)->count ? &(vec)->items[at] : NULL;                                              \
    })

#endif
