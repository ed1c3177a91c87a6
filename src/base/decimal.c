#include "base/decimal.h"

#include "base/macros.h"

#include <stdlib.h>

enum { HUGE_EXPONENT = 1 << 28 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

static bool push_digit(uint64_t *number, char digit)
{
    return !__builtin_mul_overflow(*number, 10, number) &&
           !__builtin_add_overflow(*number, digit - '0', number);
}

static bool parse_exponent(const char *at, const char *end, int64_t *exponent)
{
    if (*at != 'e' && *at != 'E')
        return false;
    bool negative = ++at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end; at++)
        *exponent = SR_MIN(*exponent * 10 + (*at - '0'), HUGE_EXPONENT);
    *exponent = negative ? -*exponent : *exponent;
    return true;
}

/** Reads eight digits at once: pairs, then fours, then all. False if any is not a digit. */
static inline bool parse_eight(const char *at, uint64_t *value)
{
    uint64_t digits;
    memcpy(&digits, at, sizeof digits);
    digits ^= 0x3030303030303030;
    if (((digits + 0x7676767676767676) | digits) & 0x8080808080808080)
        return false;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    *value = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
    return true;
}

/** What nearly all times are: short enough not to overflow, with no sign, exponent or rounding. */
static inline bool parse_plain(sr_text text, int power, int64_t *value)
{
    enum { MOST_DIGITS = 19 };
    uint64_t number = 0;
    size_t i = text.size >= 8 && parse_eight(text.data, &number) ? 8 : 0;
    for (; i < text.size && is_digit(text.data[i]); i++)
        number = number * 10 + (uint64_t)(text.data[i] - '0');
    if (i == 0 || power < 0 || i + (size_t)power > MOST_DIGITS ||
        (i < text.size && text.data[i++] != '.'))
        return false;
    for (; power > 0; power--)
        number = number * 10 +
                 (i < text.size && is_digit(text.data[i]) ? (uint64_t)(text.data[i++] - '0') : 0);
    if (i < text.size || number > INT64_MAX)
        return false;
    *value = (int64_t)number;
    return true;
}

bool sr_parse_scaled(sr_text text, int power, int64_t *value)
{
    if (parse_plain(text, power, value))
        return true;
    if (text.size == 0)
        return false;
    const char *end = text.data + text.size;
    const char *at = text.data + (*text.data == '-' || *text.data == '+');
    const char *point = skip_digits(at, end);
    bool has_point = point < end && *point == '.';
    const char *last = has_point ? skip_digits(point + 1, end) : point;
    int64_t exponent = 0;
    if (last - at == has_point || (last < end && !parse_exponent(last, end, &exponent)))
        return false;

    int64_t whole_digits = point - at + exponent + power; /* of the result */
    uint64_t number = 0;
    for (; at < last && (whole_digits > 0 || at == point); at++)
        if (at != point && (whole_digits--, !push_digit(&number, *at)))
            return false;
    bool rounds_up = whole_digits == 0 && at < last && *at >= '5';
    for (; whole_digits > 0 && number != 0; whole_digits--)
        if (!push_digit(&number, '0'))
            return false;
    if (number > (uint64_t)INT64_MAX - rounds_up)
        return false;
    *value = (int64_t)(number + rounds_up) * (*text.data == '-' ? -1 : 1);
    return true;
}

bool sr_parse_integer(sr_text text, int64_t *value)
{
    bool negative = text.size > 0 && text.data[0] == '-';
    uint64_t number = 0;
    for (size_t i = negative; i < text.size; i++)
        if (!is_digit(text.data[i]) || !push_digit(&number, text.data[i]))
            return false;
    if (text.size == negative || (negative && number > (uint64_t)INT64_MAX + 1))
        return false;
    *value = (int64_t)(negative ? -number : number);
    return true;
}

bool sr_parse_double(sr_text text, double *value)
{
    char copy[128];
    if (text.size == 0 || text.size >= sizeof copy)
        return false;
    *(char *)mempcpy(copy, text.data, text.size) = '\0';
    char *end;
    *value = strtod(copy, &end);
    return end == copy + text.size;
}

bool sr_parse_time(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        int power, factor;
    } units[] = {{"ns", 0, 1}, {"us", 3, 1}, {"\xC2\xB5s", 3, 1}, {"ms", 6, 1},
                 {"s", 9, 1},  {"", 9, 1},   {"min", 9, 60},      {"h", 9, 3600}};
    sr_text number = {text, strspn(text, "0123456789.eE+-")};
    const char *unit = text + number.size + (text[number.size] == ' ');
    int64_t unused;
    /* Scaled down to nothing, a number fails only for its form, and not for its size. */
    if ((!is_digit(*text) && *text != '.') || !sr_parse_scaled(number, -HUGE_EXPONENT, &unused))
        return false;
    for (size_t i = 0; i < SR_COUNTOF(units); i++)
        if (strcmp(unit, units[i].name) == 0) {
            bool fits = sr_parse_scaled(number, units[i].power, ns);
            *ns = fits ? sr_saturate((sr_int128)*ns * units[i].factor) : INT64_MAX;
            return true;
        }
    return false;
}
