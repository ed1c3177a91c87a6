#include "analyze/diff/names.h"

#include "analyze/fold.h"
#include "base/error.h"

/** The first tally that has calls of the name, or NULL. */
static const sr_tally *find_calls(const sr_diff *diff, uint32_t name)
{
    for (sr_side side = 0; side < SR_SIDES; side++)
        SR_EACH (run, &diff->sides[side].runs)
            if (name < run->tallies.count && run->tallies.items[name].calls > 0)
                return &run->tallies.items[name];
    return NULL;
}

/** The numbers in a kernel's name are sizes, never ids. */
static bool may_hold_ids(const sr_tally *tally)
{
    return tally && tally->role != SREEL_ROLE_KERNEL && tally->role != SREEL_ROLE_COPY &&
           tally->role != SREEL_ROLE_COMMUNICATION;
}

/* Each trace decides for itself whether "task 7" is "task *". If one says so, it holds for all. */
bool sr_diff_align_names(sr_diff *diff)
{
    size_t count = sr_interner_count(&diff->names);
    uint32_t *renamed = malloc((count + 1) * sizeof *renamed);
    sr_bytes pattern = {0};
    bool ok = renamed;
    for (uint32_t name = 0; ok && name < count; name++) {
        renamed[name] = name;
        if (!may_hold_ids(find_calls(diff, name)))
            continue;
        ok = sr_fold_numbers(sr_interned(&diff->names, name), &pattern);
        uint32_t folded =
            ok ? sr_interner_find(&diff->names, pattern.items, pattern.count) : SR_NONE;
        if (folded != SR_NONE)
            renamed[name] = folded;
    }
    for (sr_side side = 0; side < SR_SIDES; side++)
        SR_EACH (run, &diff->sides[side].runs)
            ok = ok && sr_run_group(run, renamed, count);
    free(renamed);
    free(pattern.items);
    return ok;
}

/** False if no name with calls matches. */
static bool choose(const sr_diff *diff, sr_text wanted, bool *is_chosen)
{
    uint32_t exact = sr_interner_find(&diff->names, wanted.data, wanted.size);
    if (find_calls(diff, exact))
        return is_chosen[exact] = true;
    bool any = false;
    for (uint32_t name = 0; name < sr_interner_count(&diff->names); name++) {
        sr_text text = sr_interned(&diff->names, name);
        if (memmem(text.data, text.size, wanted.data, wanted.size) && find_calls(diff, name))
            any = is_chosen[name] = true;
    }
    return any;
}

sreel_status sr_diff_choose_names(sr_diff *diff, sreel_error *error)
{
    const sr_diff_options *options = &diff->options;
    size_t count = sr_interner_count(&diff->names);
    bool *is_chosen = calloc(count + 1, sizeof *is_chosen);
    if (!is_chosen)
        return sr_fail_memory(error);
    sreel_status status = SREEL_OK;
    for (size_t i = 0; status == SREEL_OK && i < options->only_count; i++)
        if (!choose(diff, sr_text_of(options->only[i]), is_chosen))
            status = sr_fail(error, SREEL_ERR_ARGUMENT,
                             "no name on either side is or contains \"%s\"; sreel summary lists "
                             "the names, with their ids folded",
                             options->only[i]);
    for (uint32_t name = 0; status == SREEL_OK && name < count; name++) {
        bool is_wanted = options->only_count ? is_chosen[name] : find_calls(diff, name) != NULL;
        if (is_wanted && !SR_PUSH(&diff->changes, (sr_change){.name = name}))
            status = sr_fail_memory(error);
    }
    free(is_chosen);
    return status;
}
