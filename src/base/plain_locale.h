#ifndef SR_BASE_PLAIN_LOCALE_H
#define SR_BASE_PLAIN_LOCALE_H

#include <locale.h>

/** The program's locale may have a decimal comma. Give the result to sr_leave_plain_locale(). */
static inline locale_t sr_enter_plain_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void sr_leave_plain_locale(locale_t before)
{
    locale_t plain = uselocale(before);
    if (plain != before)
        freelocale(plain);
}

#endif
