#include "base/interner.h"
#include "unit.h"

#include <stdio.h>

TEST(utf8_is_told_from_other_bytes)
{
    static const struct {
        const char *name, *bytes;
        size_t size;
    } rows[] = {
        {"ascii", "a", 1},
        {"two bytes", "\xC3\xA9", 2},
        {"four bytes", "\xF0\x9F\x8E\x9E", 4},
        {"overlong", "\xC0\xAF", 0},
        {"surrogate", "\xED\xA0\x80", 0},
        {"too large", "\xF4\x90\x80\x80", 0},
        {"cut", "\xE2\x82", 0},
        {"stray", "\x80", 0},
    };
    for (size_t i = 0; i < SR_COUNTOF(rows); i++) {
        uint32_t code_point;
        if (sr_utf8_next(sr_text_of(rows[i].bytes), &code_point) != rows[i].size)
            fail_msg("%s", rows[i].name);
    }
}

TEST(text_is_cut_between_characters)
{
    assert_int_equal(sr_text_within("a\xE2\x82\xAC", 3).size, 1);
    assert_int_equal(sr_text_within("a\xE2\x82\xAC", 4).size, 4);
    assert_int_equal(sr_text_within("ab", 9).size, 2);
}

TEST(strings_keep_their_numbers_as_the_interner_grows)
{
    sr_interner interner = {0};
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < 5000; i++) {
            char text[64];
            size_t size = (size_t)snprintf(text, sizeof text, "%0*u", (int)(i % 40), i);
            assert_int_equal(sr_interner_find(&interner, text, size), round ? i : SR_NONE);
            assert_int_equal(sr_intern(&interner, text, size), i);
            assert_string_equal(sr_interned(&interner, i).data, text);
        }
    sr_interner_release(&interner);
}

TEST(a_key_is_new_once_and_keeps_its_first_item)
{
    sr_interner seen = {0};
    sr_interner keys = {0};
    SR_VEC(int) firsts = {0};
    for (int i = 0; i < 300; i++) {
        int key = i % 100;
        assert_int_equal(sr_interner_add(&seen, &key, sizeof key),
                         i < 100 ? SR_FIRST_TIME : SR_SEEN_BEFORE);
        const int *first = SR_ITEM_FOR(&keys, &key, sizeof key, &firsts, i);
        assert_true(first && *first == key);
    }
    assert_int_equal(firsts.count, 100);
    sr_interner_release(&seen);
    sr_interner_release(&keys);
    free(firsts.items);
}

RUN_TESTS(cmocka_unit_test(utf8_is_told_from_other_bytes),
          cmocka_unit_test(text_is_cut_between_characters),
          cmocka_unit_test(strings_keep_their_numbers_as_the_interner_grows),
          cmocka_unit_test(a_key_is_new_once_and_keeps_its_first_item))
