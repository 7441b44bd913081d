#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

static struct error *error_with(int number, char *message)
{
    struct error *error = allocate(1, sizeof *error);
    error->number = number;
    error->message = message;
    return error;
}

struct error *error_new(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = string_vformat(format, arguments);
    va_end(arguments);
    return error_with(0, message);
}

struct error *error_from_errno(const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *what = string_vformat(format, arguments);
    va_end(arguments);
    struct error *error = error_with(number, string_format("%s: %s.", what, strerror(number)));
    return number == EMFILE ? error_advise(error, "Raise the limit: ulimit -n 65536") : error;
}

struct error *error_advise(struct error *error, const char *format, ...)
{
    if (!error)
        return nullptr;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *advice = string_vformat(format, arguments);
    va_end(arguments);
    char *message = string_format("%s\n%s", error->message, advice);
    free(error->message);
    error->message = message;
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}
