#include "domains/call_args.h"

#include <assert.h>

static_assert(SR_CALL_KEYS < 32, "a call has a bit for each");

const char *sr_call_key_name(sr_call_key key)
{
#define NAME(ID, name) [SR_CALL_##ID] = (name),
    static const char *const names[] = {SR_CALL_NUMBERS(NAME) SR_CALL_TEXTS(NAME)};
    return names[key];
}

size_t sr_list_call_args(const sr_call_args *args, uint32_t keys, sreel_arg *list)
{
    size_t count = 0;
    for (; keys; keys &= keys - 1) {
        sr_call_key key = (sr_call_key)__builtin_ctz(keys);
        list[count++] = SR_CALL_TEXT_KEYS >> key & 1
                            ? sreel_string(sr_call_key_name(key), args->values[key].text)
                            : sreel_int(sr_call_key_name(key), args->values[key].number);
    }
    return count;
}
