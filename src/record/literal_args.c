#include "record/literal_args.h"

#include "record/quick.h"

enum { KEY_SLOTS = 512, MAX_PROBES = 16, SHORT_TEXT_WORDS = 4 };

/* Open addressing. A slot is claimed for good, so its key and its label always belong together. */
static struct key_slot {
    const char *_Atomic key;
    _Atomic uint32_t tagged_label;
} key_slots[KEY_SLOTS];

static struct key_slot *slot_of(const char *key, size_t probe)
{
    return &key_slots[((uintptr_t)key + probe) % KEY_SLOTS];
}

static SR_NOINLINE uint32_t look_up_label(const char *key)
{
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct key_slot *slot = slot_of(key, probe);
        const char *owner = atomic_load(&slot->key);
        if (!owner && atomic_compare_exchange_strong(&slot->key, &owner, key))
            owner = key;
        if (owner != key)
            continue;
        uint32_t id;
        if (sr_untag(atomic_load(&slot->tagged_label), &id))
            return id;
        sr_label_body body = {.role = SREEL_ROLE_NONE};
        uint32_t tagged =
            sr_define(&(sr_compound){SR_LABEL, &body, sizeof body, sr_text_of(key), SR_TEXT("")});
        atomic_store(&slot->tagged_label, tagged);
        return tagged % SR_MAX_DEFINITIONS;
    }
    return 0;
}

/** 0 if a table is full. */
static inline uint32_t label_of(const char *key)
{
    struct key_slot *slot = slot_of(key, 0);
    uint32_t id;
    bool is_known =
        atomic_load(&slot->key) == key && sr_untag(atomic_load(&slot->tagged_label), &id);
    return SR_LIKELY(is_known) ? id : look_up_label(key);
}

/** NULL unless the text is short. A loop beats three calls for a name such as "h264". */
static inline uint64_t *put_short_text(uint64_t *at, uint32_t label, const char *text)
{
    char *body = memset(at + 1, 0, SHORT_TEXT_WORDS * sizeof *at);
    for (size_t size = 0; text && size < SHORT_TEXT_WORDS * sizeof *at; size++) {
        if ((body[size] = text[size]) == '\0') {
            *at = sr_head(SR_ARG_STRING, label, size);
            return at + sr_sized_words(size);
        }
    }
    return NULL;
}

/** False, with nothing published, in any unusual case. */
static inline bool put_quickly(sr_thread *thread, const sreel_arg *args, size_t arg_count)
{
    if (thread->top == thread->floor ||
        !sr_thread_has_room(thread, 1 + arg_count * (1 + SHORT_TEXT_WORDS)))
        return false;
    uint64_t *at = sr_thread_cursor(thread);
    *at++ = sr_head(SR_ADD_ARGS, 0, 0);
    for (const sreel_arg *arg = args; arg < args + arg_count; arg++) {
        uint32_t label = label_of(arg->key);
        if (label && arg->type == SREEL_ARG_INT) {
            *at++ = sr_head(SR_ARG_INT, label, 0);
            *at++ = (uint64_t)arg->value.integer;
        } else if (!label || arg->type != SREEL_ARG_STRING ||
                   !(at = put_short_text(at, label, arg->value.string))) {
            return false;
        }
    }
    sr_thread_publish(thread, at);
    return true;
}

void sr_add_literal_args(const sreel_arg *args, size_t arg_count)
{
    sr_thread *thread = sr_this_thread();
    uint32_t generation;
    if (SR_LIKELY(sr_is_current(thread, &generation))) {
        sr_guard_take(thread);
        bool is_done = thread->skipped || put_quickly(thread, args, arg_count);
        sr_guard_drop(thread, generation);
        if (SR_LIKELY(is_done))
            return;
    }
    sreel_add_args(args, arg_count);
}
