#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *block)
{
    if (!block) {
        fputs("dwell: out of memory.\n  Raise the limit (ulimit -v), or use a machine with more: a "
              "result takes about 40 bytes for each sample.\n",
              stderr);
        _exit(1);
    }
    return block;
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), size));
}

void *reallocate(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, MAX(count, 1), size));
}

char *string_copy(const char *text)
{
    return checked(strdup(text));
}

char *string_copy_part(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *string_vformat(const char *format, va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    return text;
}

uint32_t *allocate_indexes(size_t count)
{
    return memset(reallocate(nullptr, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
