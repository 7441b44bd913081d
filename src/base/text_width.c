/* Apart from text.c, so that the collector links none of Unicode's tables. */
#include <utf8proc.h>

#include "base/text.h"

static size_t measure(const char *text, size_t limit, size_t *width)
{
    size_t plain = text_ascii_length(text);
    size_t length = *width = MIN(plain, limit);
    while (text[length]) {
        int32_t character;
        size_t size = text_first_character(text + length, &character);
        size_t columns = !size ? 1 : (size_t)utf8proc_charwidth(character);
        if (*width + columns > limit)
            break;
        *width += columns;
        length += MAX(size, 1);
    }
    return length;
}

size_t text_width(const char *text)
{
    size_t width;
    measure(text, SIZE_MAX, &width);
    return width;
}

size_t text_fitting(const char *text, size_t width)
{
    size_t used;
    return measure(text, width, &used);
}
