#include "base/buffer.h"

#include <stdio.h>

void buffer_format(struct buffer *out, const char *format, ...)
{
    for (size_t space = 64;;) {
        vector_reserve(out, space);
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)out->items + out->count, space, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length < space) {
            out->count += (size_t)length;
            return;
        }
        space = (size_t)length + 1;
    }
}

char *buffer_as_string(struct buffer *buffer)
{
    vector_reserve(buffer, 1);
    buffer->items[buffer->count] = '\0';
    return (char *)buffer->items;
}
