#include "base/text.h"

#include <ctype.h>
#include <utf8proc.h>
#include <xxhash.h>

static int word_letter(char character)
{
    return character == '_' || character == ' ' ? '-' : tolower((uint8_t)character);
}

bool same_word(const char *a, const char *b)
{
    while (*a && word_letter(*a) == word_letter(*b))
        a++, b++;
    return !*a && !*b;
}

char *hex_encode(struct bytes bytes)
{
    struct buffer text = {0};
    for (size_t i = 0; i < bytes.size; i++)
        buffer_format(&text, "%02x", bytes.data[i]);
    return buffer_as_string(&text);
}

char *content_hash(struct bytes bytes)
{
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data, bytes.size));
    return hex_encode((struct bytes){hash.digest, sizeof hash.digest});
}

void shell_quote(struct buffer *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)]) {
        buffer_text(out, word);
        return;
    }
    buffer_text(out, "'");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_text(out, "'\\''");
        else
            buffer_append(out, word, 1);
    }
    buffer_text(out, "'");
}

/* The length of the first character, or a negative number if it is not UTF-8. */
static ssize_t first_character(const char *text, int32_t *character)
{
    return utf8proc_iterate((const uint8_t *)text, (ssize_t)strnlen(text, 4), character);
}

static size_t plain_ascii_length(const char *text)
{
    size_t length = 0;
    while ((uint8_t)text[length] >= ' ' && (uint8_t)text[length] <= '~')
        length++;
    return length;
}

void text_make_printable(struct buffer *out, const char *text)
{
    while (*text) {
        int32_t character = ' ';
        ssize_t length = (ssize_t)plain_ascii_length(text);
        if (!length)
            length = first_character(text, &character);
        if (length < 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC) {
            buffer_format(out, "\\x%02x", (uint8_t)*text++);
        } else {
            buffer_append(out, text, (size_t)length);
            text += length;
        }
    }
}

bool text_is_printable(const char *text)
{
    if (!text[plain_ascii_length(text)])
        return true;
    AUTO_BUFFER struct buffer printable = {0};
    text_make_printable(&printable, text);
    return printable.count == strlen(text);
}

static size_t measure(const char *text, size_t limit, size_t *width)
{
    size_t plain = plain_ascii_length(text);
    size_t length = *width = MIN(plain, limit);
    while (text[length]) {
        int32_t character;
        ssize_t size = first_character(text + length, &character);
        size_t columns = size < 0 ? 1 : (size_t)utf8proc_charwidth(character);
        if (*width + columns > limit)
            break;
        *width += columns;
        length += (size_t)MAX(size, 1);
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

string_vector text_split(const char *text, const char *separators)
{
    string_vector pieces = {0};
    while (*text) {
        const char *start = text + strspn(text, " \t");
        const char *end = start + strcspn(start, separators);
        text = *end ? end + 1 : end;
        while (end > start && isspace((uint8_t)end[-1]))
            end--;
        if (end > start)
            vector_push(&pieces, string_copy_part(start, (size_t)(end - start)));
    }
    return pieces;
}
