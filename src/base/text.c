#include "base/text.h"

#include <ctype.h>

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
    struct buffer text = {};
    for (size_t i = 0; i < bytes.size; i++)
        buffer_format(&text, "%02x", bytes.data[i]);
    return buffer_as_string(&text);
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

char *quoted_path(const char *path)
{
    struct buffer quoted = {};
    shell_quote(&quoted, path);
    return buffer_as_string(&quoted);
}

void shell_add_word(struct buffer *command, const char *word)
{
    buffer_text(command, command->count ? " " : "");
    shell_quote(command, word);
}

size_t text_first_character(const char *text, int32_t *character)
{
    static const int32_t least_by_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    size_t ones = (size_t)__builtin_clz(~((uint32_t)*bytes << 24)), length = ones ?: 1;
    if (ones == 1 || length >= COUNT_OF(least_by_length))
        return 0;
    *character = *bytes & 0x7f >> ones;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character < least_by_length[length] || is_surrogate || *character > 0x10ffff ? 0
                                                                                         : length;
}

size_t text_ascii_length(const char *text)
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
        size_t length = text_ascii_length(text);
        if (!length)
            length = text_first_character(text, &character);
        if (!length || character < ' ' || (character > '~' && character < 0xa0)) {
            buffer_format(out, "\\x%02x", (uint8_t)*text++);
        } else {
            buffer_append(out, text, length);
            text += length;
        }
    }
}

bool text_is_printable(const char *text)
{
    if (!text[text_ascii_length(text)])
        return true;
    AUTO_BUFFER struct buffer printable = {};
    text_make_printable(&printable, text);
    return printable.count == strlen(text);
}

string_vector text_split(const char *text, const char *separators)
{
    string_vector pieces = {};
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
