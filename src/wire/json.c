#include "wire/json.h"

#include "base/limits.h"
#include "base/macros.h"

#include <ctype.h>
#include <strings.h>

static const char no_token[1];

/** The cursor's hot part. Functions work on a copy, which the compiler keeps in registers. */
typedef struct cursor {
    const char *token;
    const char *block;
    uint64_t bits;
    sr_json *json;
} cursor;

static SR_ALWAYS_INLINE cursor take_cursor(sr_json *json)
{
    return (cursor){json->token, json->tokens.block, json->tokens.bits, json};
}

static SR_ALWAYS_INLINE void put_cursor(const cursor *at)
{
    at->json->token = at->token;
    at->json->tokens.block = at->block;
    at->json->tokens.bits = at->bits;
}

static SR_ALWAYS_INLINE void advance(cursor *at)
{
    sr_json_tokens *tokens = &at->json->tokens;
    while (at->bits == 0) {
        if (SR_LIKELY(tokens->next < tokens->count)) {
            at->bits = tokens->masks[tokens->next++];
            at->block += SR_JSON_BLOCK;
            continue;
        }
        tokens->block = at->block;
        if (!sr_json_scan_batch(tokens)) {
            at->token = no_token;
            return;
        }
        at->block = tokens->block;
        at->bits = tokens->bits;
    }
    at->token = at->block + __builtin_ctzll(at->bits);
    at->bits &= at->bits - 1;
}

static SR_NOINLINE sr_json_item fail(sr_json *json, const char *token, sr_json_status status)
{
    enum { LONGEST_WORD = sizeof "-Infinity" }; /* what is wrong so near the end may only be cut */
    bool has_ended = token == no_token || json->tokens.end - token < LONGEST_WORD;
    if (json->status == SR_JSON_OK)
        json->status = has_ended && status == SR_JSON_INVALID ? SR_JSON_ENDED : status;
    json->token = no_token;
    return (sr_json_item){0};
}

void sr_json_start(sr_json *json, sr_text text)
{
    json->tokens.next = json->tokens.count = 0;
    json->tokens.carry = (sr_json_carry){0};
    json->tokens.end = text.data + text.size;
    json->status = SR_JSON_OK;
    cursor at = {.block = text.data, .json = json};
    advance(&at);
    put_cursor(&at);
}

bool sr_json_is_escape(const char *backslash)
{
    if (backslash[1] != 'u')
        return backslash[1] != '\0' && strchr("\"\\/bfnrt", backslash[1]);
    for (int i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)backslash[i]))
            return false;
    return true;
}

/* The take functions leave `token` at the fault, and return no value, when they meet one. */

static SR_ALWAYS_INLINE sr_json_item take_string(cursor *at)
{
    const char *start = at->token + 1;
    sr_json_type type = SR_JSON_STRING;
    for (advance(at); SR_UNLIKELY(*at->token != '"'); advance(at)) {
        if (*at->token != '\\' || !sr_json_is_escape(at->token))
            return (sr_json_item){0};
        type = SR_JSON_ESCAPED_STRING;
    }
    sr_json_item string = {start, (uint32_t)(at->token - start), type};
    advance(at);
    return string;
}

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline const char *skip_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

static inline bool ends_scalar(char c)
{
    return c == ',' || c == '}' || c == ']' || sr_json_is_space(c);
}

/** Any scalar but a plain decimal. */
static SR_NOINLINE sr_json_item read_other_scalar(const char *start, const char *text_end)
{
    static const char *const words[] = {"true", "false", "null", "nan", "infinity", "inf"};
    enum { LITERALS = 3 };
    const char *digits = start + (*start == '-');
    const char *end = skip_digits(digits);
    sr_json_type type = end > digits ? SR_JSON_NUMBER : SR_JSON_NOTHING;
    if (type && *end == '.')
        end = skip_digits(end + 1);
    if (type && (*end | 0x20) == 'e' && is_digit(end[1 + (end[1] == '-' || end[1] == '+')]))
        end = skip_digits(end + 2);
    for (size_t i = 0; !type && i < SR_COUNTOF(words); i++) {
        size_t size = strlen(words[i]);
        if (i < LITERALS ? strncmp(start, words[i], size) == 0
                         : strncasecmp(digits, words[i], size) == 0) {
            type = i < LITERALS ? SR_JSON_LITERAL : SR_JSON_NUMBER;
            end = digits + size;
        }
    }
    if (!type || (end < text_end && !ends_scalar(*end)))
        return (sr_json_item){0};
    return (sr_json_item){start, (uint32_t)(end - start), type};
}

static SR_ALWAYS_INLINE sr_json_item take_scalar(cursor *at)
{
    const char *start = at->token;
    const char *end = skip_digits(start);
    if (end > start && *end == '.')
        end = skip_digits(end + 1);
    sr_json_item scalar = {start, (uint32_t)(end - start), SR_JSON_NUMBER};
    if (SR_UNLIKELY(end == start || !ends_scalar(*end))) {
        scalar = read_other_scalar(start, at->json->tokens.end);
        /* A long number that is cut inside its exponent must fail near the end of the text. */
        if (!scalar.data && end > start)
            at->token = end;
    }
    if (SR_LIKELY(scalar.data))
        advance(at);
    return scalar;
}

static SR_ALWAYS_INLINE sr_json_item take_key(cursor *at)
{
    sr_json_item key = *at->token == '"' ? take_string(at) : (sr_json_item){0};
    if (SR_UNLIKELY(!key.data || *at->token != ':'))
        return (sr_json_item){0};
    advance(at);
    return key;
}

static SR_NOINLINE sr_json_item take_container(sr_json *json)
{
    char outer_closers[SR_MAX_NESTING];
    size_t depth = 0;
    char closer = '\0';
    cursor at = take_cursor(json);
    const char *start = at.token;
    for (;;) {
        /* A value, or a container's opening. */
        char c = *at.token;
        bool has_opened = (c | 0x20) == '{';
        if (has_opened) {
            if (depth == SR_MAX_NESTING)
                return fail(json, at.token, SR_JSON_TOO_DEEP);
            outer_closers[depth++] = closer;
            closer = (char)(c + ('}' - '{'));
            advance(&at);
        } else if (!(c == '"' ? take_string(&at) : take_scalar(&at)).data) {
            break;
        }
        /* Then closings, until something leads to another value. */
        for (bool leads_on = has_opened;; leads_on = false) {
            if (!leads_on && *at.token == ',') {
                advance(&at);
                leads_on = true;
            }
            if (*at.token != closer) {
                if (!leads_on)
                    return fail(json, at.token, SR_JSON_INVALID);
                break;
            }
            const char *end = at.token + 1;
            advance(&at);
            if (--depth == 0) {
                put_cursor(&at);
                return (sr_json_item){start, (uint32_t)(end - start),
                                      *start == '{' ? SR_JSON_OBJECT : SR_JSON_ARRAY};
            }
            closer = outer_closers[depth];
        }
        if (closer == '}' && !take_key(&at).data)
            break;
    }
    return fail(json, at.token, SR_JSON_INVALID);
}

static SR_ALWAYS_INLINE sr_json_item finish(const cursor *at, sr_json_item item)
{
    put_cursor(at);
    return SR_LIKELY(item.data) ? item : fail(at->json, at->token, SR_JSON_INVALID);
}

sr_json_item sr_json_value(sr_json *json)
{
    char c = *json->token;
    if ((c | 0x20) == '{')
        return take_container(json);
    cursor at = take_cursor(json);
    sr_json_item item = c == '"' ? take_string(&at) : take_scalar(&at);
    return finish(&at, item);
}

/** Takes `lead`, an opening or a comma. False, with the closer taken, if nothing follows it. */
static SR_ALWAYS_INLINE bool has_member(cursor *at, char lead, char closer)
{
    bool is_led = *at->token == lead;
    if (is_led)
        advance(at);
    if (*at->token == closer && (is_led || lead == ',')) {
        at->json->last_closed = at->token;
        advance(at);
        put_cursor(at);
        return false;
    }
    if (SR_UNLIKELY(!is_led || at->token == no_token)) {
        fail(at->json, at->token, SR_JSON_INVALID);
        return false;
    }
    return true;
}

static SR_ALWAYS_INLINE sr_json_item key_after(sr_json *json, char lead)
{
    cursor at = take_cursor(json);
    if (!has_member(&at, lead, '}'))
        return (sr_json_item){0};
    sr_json_item key = take_key(&at);
    return finish(&at, key);
}

sr_json_item sr_json_first_key(sr_json *json)
{
    return key_after(json, '{');
}

sr_json_item sr_json_next_key(sr_json *json)
{
    return key_after(json, ',');
}

static bool element_after(sr_json *json, char lead)
{
    cursor at = take_cursor(json);
    if (!has_member(&at, lead, ']'))
        return false;
    put_cursor(&at);
    return true;
}

bool sr_json_first_element(sr_json *json)
{
    return element_after(json, '[');
}

bool sr_json_next_element(sr_json *json)
{
    return element_after(json, ',');
}

bool sr_json_take(sr_json *json, char c)
{
    if (*json->token != c)
        return false;
    cursor at = take_cursor(json);
    advance(&at);
    put_cursor(&at);
    return true;
}

bool sr_json_is_at_end(const sr_json *json)
{
    return json->token == no_token;
}
