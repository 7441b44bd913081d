/* Small operations on strings. */
#pragma once

#include "base/buffer.h"

static inline bool equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && equal(text + length - suffix_length, suffix);
}

/* Equal but for letter case, and for "_" or a space in place of "-". */
bool same_word(const char *a, const char *b);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

char *hex_encode(struct bytes bytes);

/* Appends the word so that a POSIX shell reads it back unchanged. */
void shell_quote(struct buffer *out, const char *word);
/* The same, after a space unless it is the first. */
void shell_add_word(struct buffer *command, const char *word);
/* The path as a word for a shell. The caller frees it. */
char *quoted_path(const char *path);

/* How many printable ASCII characters the text starts with. */
size_t text_ascii_length(const char *text);
/* The length in bytes of the first character, or 0 if it is not UTF-8. */
size_t text_first_character(const char *text, int32_t *character);

/*
 * Appends text that came from outside, with each control character and each byte that is not
 * UTF-8 written as \xNN. The outcome is safe on a terminal, in one line, and in JSON.
 */
void text_make_printable(struct buffer *out, const char *text);
bool text_is_printable(const char *text);

/* The terminal columns that printable text takes. */
size_t text_width(const char *text);
/* The length in bytes of the longest start of the text that fits in `width` columns. */
size_t text_fitting(const char *text, size_t width);

/* The non-empty pieces between separators, without outer spaces. The caller owns them. */
string_vector text_split(const char *text, const char *separators);
