#include <utf8proc.h>

#include "base/text.h"
#include "unit.h"

TEST(characters_are_read_as_utf8proc_reads_them)
{
    for (size_t i = 0; i < 300000; i++) {
        uint8_t text[5] = {(uint8_t)(1 + random_below(255))};
        for (size_t j = 1; j < 4; j++)
            text[j] = (uint8_t)(random_below(8) ? 0x80 + random_below(0x40) : random_below(256));
        int32_t expected, found;
        ssize_t length = utf8proc_iterate(text, (ssize_t)strlen((char *)text), &expected);
        assert_int_equal(text_first_character((char *)text, &found), MAX(length, 0));
        if (length <= 0)
            continue;
        assert_int_equal(found, expected);
        text[length] = '\0';
        assert_int_equal(text_is_printable((char *)text),
                         utf8proc_category(expected) != UTF8PROC_CATEGORY_CC);
    }
}
