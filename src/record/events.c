/** The public event functions, and the quick path that a plain begin or end takes. */
#include "record/event_writer.h"
#include "record/filter.h"
#include "record/thread.h"

/** Stands in for a NULL site, so that the end that follows still has its begin. */
static sreel_site nameless = {.level = SREEL_DEFAULT_LEVEL};

static inline sreel_site *or_nameless(sreel_site *site)
{
    return site ? site : &nameless;
}

/** True if the thread's state is that of the running recording, and its guard is free. */
static inline bool is_current(const sr_thread *thread, uint32_t *generation)
{
    *generation = atomic_load_explicit(&sr_generation, memory_order_relaxed);
    return atomic_load_explicit(&thread->state, memory_order_relaxed) == *generation;
}

/** Reads the counter and appends one word. False, with nothing done, in any unusual case. */
static SR_ALWAYS_INLINE bool append_quickly(sr_thread *thread, sr_kind kind, uint32_t label)
{
    uint64_t *at = thread->cursor;
    if (SR_UNLIKELY((uintptr_t)at >= (uintptr_t)thread->quick_end))
        return false;
    uint64_t now = sr_read_counter();
    uint64_t elapsed = now - thread->last_ticks;
    if (SR_UNLIKELY(elapsed > UINT32_MAX))
        return false;
    thread->last_ticks = now;
    *at = sr_head(kind, label, elapsed);
    sr_thread_publish(thread, at + 1);
    return true;
}

/* Out of line, so that the quick paths need no stack frame. */
static SR_NOINLINE void write_plain(sr_kind kind, sreel_site *site)
{
    sr_write_event(&(sr_event){.kind = kind, .site = site});
}

/** Keeps the address in a register; the compiler would look it up again after each fence. */
static inline sr_thread *this_thread(void)
{
    sr_thread *thread = &sr_self;
    __asm__("" : "+r"(thread));
    return thread;
}

void sreel_begin(sreel_site *site)
{
    sr_thread *thread = this_thread();
    uint32_t generation;
    if (SR_LIKELY(site && is_current(thread, &generation))) {
        if (!sr_filter_keeps(site)) {
            thread->skipped++;
            return;
        }
        uint32_t label = __atomic_load_n(&site->cache, __ATOMIC_ACQUIRE);
        sr_guard_take(thread);
        sr_open_span *top = thread->top;
        if (SR_LIKELY(label && top != thread->stack_end &&
                      append_quickly(thread, SR_BEGIN, label))) {
            *top = (sr_open_span){thread->last_ticks, label, thread->skipped};
            thread->top = top + 1;
            thread->skipped = 0;
            sr_guard_drop(thread, generation);
            return;
        }
        sr_guard_drop(thread, generation);
    }
    write_plain(SR_BEGIN, or_nameless(site));
}

void sreel_end(void)
{
    sr_thread *thread = this_thread();
    uint32_t generation;
    if (SR_LIKELY(is_current(thread, &generation))) {
        if (thread->skipped) {
            thread->skipped--;
            return;
        }
        sr_guard_take(thread);
        sr_open_span *top = thread->top;
        if (SR_LIKELY(top != thread->stack && append_quickly(thread, SR_END, 0))) {
            thread->top = top - 1;
            thread->skipped = top[-1].skipped;
            sr_guard_drop(thread, generation);
            return;
        }
        sr_guard_drop(thread, generation);
    }
    write_plain(SR_END, NULL);
}

static void write_words(sr_kind kind, sreel_site *site, uint64_t first, uint64_t second)
{
    sr_write_event(&(sr_event){.kind = kind, .site = or_nameless(site), .words = {first, second}});
}

static void write_with_args(sr_event event, const sreel_arg *args, size_t arg_count)
{
    if (!args && arg_count)
        sr_refuse_event();
    event.args = args;
    event.arg_count = args ? arg_count : 0;
    sr_write_event(&event);
}

void sreel_begin_work(sreel_site *site, int64_t item, int64_t count)
{
    write_words(SR_BEGIN_WORK, site, (uint64_t)item, (uint64_t)count);
}

void sreel_add_args(const sreel_arg *args, size_t arg_count)
{
    write_with_args((sr_event){.kind = SR_ADD_ARGS}, args, arg_count);
}

int64_t sreel_now_ns(void)
{
    return sr_read_ns(CLOCK_MONOTONIC);
}

void sreel_span(sreel_site *site, sreel_track *track, int64_t start_ns, int64_t duration_ns,
                const sreel_arg *args, size_t arg_count)
{
    if (duration_ns < 0 || (track && track->kind > SREEL_TRACK_STREAM)) {
        sr_refuse_event();
        return;
    }
    write_with_args((sr_event){.kind = SR_SPAN,
                               .site = or_nameless(site),
                               .words = {(uint64_t)duration_ns},
                               .track = track,
                               .start_ns = start_ns},
                    args, arg_count);
}

void sreel_async_begin(sreel_site *site, uint64_t id, const sreel_arg *args, size_t arg_count)
{
    write_with_args((sr_event){.kind = SR_ASYNC_BEGIN, .site = or_nameless(site), .words = {id}},
                    args, arg_count);
}

void sreel_async_end(sreel_site *site, uint64_t id, const sreel_arg *args, size_t arg_count)
{
    write_with_args((sr_event){.kind = SR_ASYNC_END, .site = or_nameless(site), .words = {id}},
                    args, arg_count);
}

void sreel_instant(sreel_site *site, const sreel_arg *args, size_t arg_count)
{
    write_with_args((sr_event){.kind = SR_INSTANT, .site = or_nameless(site)}, args, arg_count);
}

void sreel_counter_int(sreel_site *site, int64_t value)
{
    write_words(SR_COUNTER_INT, site, (uint64_t)value, 0);
}

void sreel_counter_float(sreel_site *site, double value)
{
    write_words(SR_COUNTER_FLOAT, site, sr_float_word(value), 0);
}

void sreel_queue_depth(sreel_site *site, int64_t depth, int64_t capacity)
{
    write_words(SR_QUEUE_DEPTH, site, (uint64_t)depth, (uint64_t)capacity);
}

void sreel_flow(sreel_site *site, uint64_t id, sreel_flow_phase phase)
{
    if (phase > SREEL_FLOW_PHASE_END)
        sr_refuse_event();
    else
        write_words((sr_kind)(SR_FLOW_BEGIN + phase), site, id, 0);
}

void sreel_set_thread_name(const char *name)
{
    sr_thread *thread = &sr_self;
    if (!name) {
        sr_refuse_event();
    } else if (!sr_is_guarded(thread)) {
        sr_guard_take(thread);
        thread->was_named = true;
        sr_thread_set_name(thread, sr_text_within(name, SR_MAX_THREAD_NAME));
        sr_guard_drop(thread, thread->generation);
    }
}
