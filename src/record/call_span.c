#include "record/call_span.h"

#include "record/filter.h"
#include "record/quick.h"

enum { KEY_SLOTS = 2048, SHORT_TEXT_WORDS = 4, PREFETCH_WORDS = 128 };

/* A key has one place, and the first to come keeps it, so a key and its label always agree. */
static struct key_slot {
    const char *_Atomic key;
    _Atomic uint32_t tagged_label;
} key_slots[KEY_SLOTS];

static inline struct key_slot *slot_of(const char *key)
{
    return &key_slots[(uintptr_t)key % KEY_SLOTS];
}

/** 0 if the table of names is full. */
static SR_NOINLINE uint32_t learn_label(const sr_thread *thread, const char *key)
{
    sr_label_body body = {.role = SREEL_ROLE_NONE};
    uint32_t tagged = sr_thread_define(
        thread, &(sr_compound){SR_LABEL, &body, sizeof body, sr_text_of(key), SR_TEXT("")});
    struct key_slot *slot = slot_of(key);
    const char *owner = atomic_load(&slot->key);
    if (owner == key || (!owner && atomic_compare_exchange_strong(&slot->key, &owner, key)))
        atomic_store(&slot->tagged_label, tagged);
    return tagged % SR_MAX_DEFINITIONS;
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
    /* A call fills about two cache lines, and its begin asks for only one. */
    sr_prefetch_to_write(at + PREFETCH_WORDS);
    sr_prefetch_to_write(at + PREFETCH_WORDS + 8);
    *at++ = sr_head(SR_ADD_ARGS, 0, 0);
    for (const sreel_arg *arg = args; arg < args + arg_count; arg++) {
        const struct key_slot *slot = slot_of(arg->key);
        uint32_t label;
        bool is_known = atomic_load(&slot->key) == arg->key &&
                        sr_untag(atomic_load(&slot->tagged_label), &label);
        if (SR_UNLIKELY(!is_known) && !(label = learn_label(thread, arg->key)))
            return false;
        if (SR_LIKELY(arg->type == SREEL_ARG_INT)) {
            *at++ = sr_head(SR_ARG_INT, label, 0);
            *at++ = (uint64_t)arg->value.integer;
        } else if (arg->type != SREEL_ARG_STRING ||
                   !(at = put_short_text(at, label, arg->value.string))) {
            return false;
        }
    }
    sr_thread_publish(thread, at);
    return true;
}

sr_thread *sr_call_span_begin(sreel_site *site)
{
    sr_thread *thread = sr_this_thread();
    if (SR_LIKELY(sr_filter_keeps(site)))
        sreel_begin_on_((struct sreel_skipped_ *)thread, site);
    else
        sreel_begin(site);
    return thread;
}

void sr_call_span_end(sr_thread *thread, const sreel_arg *args, size_t arg_count)
{
    uint32_t generation;
    bool is_done = false;
    if (SR_LIKELY(sr_is_current(thread, &generation))) {
        sr_guard_take(thread);
        is_done = thread->skipped || put_quickly(thread, args, arg_count);
        sr_guard_drop(thread, generation);
    }
    if (SR_UNLIKELY(!is_done))
        sreel_add_args(args, arg_count);
    if (SR_LIKELY(!thread->skipped))
        sreel_end_on_((struct sreel_skipped_ *)thread);
    else
        sreel_end();
}
