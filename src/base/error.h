/* Errors are returned objects; null means success. The receiver owns the error. */
#pragma once

#include "base/common.h"

struct error {
    int number;    /* errno, or 0 */
    char *message; /* what happened; further lines say why and what to do */
};

[[nodiscard]] struct error *error_new(const char *format, ...) PRINTF_LIKE(1)
    __attribute__((returns_nonnull));
/* Ends the message with errno's description. */
[[nodiscard]] struct error *error_from_errno(const char *format, ...) PRINTF_LIKE(1)
    __attribute__((returns_nonnull));
/* Adds a line to the message. null stays null. */
[[nodiscard]] struct error *error_advise(struct error *error, const char *format, ...)
    PRINTF_LIKE(2);
void error_destroy(struct error *error);

/* Destroys the error, for callers that need only to know that there was one. */
static inline bool failed(struct error *error)
{
    bool has_failed = error != nullptr;
    error_destroy(error);
    return has_failed;
}

/* Takes `next`, which may be null, and keeps it unless there is an error already. */
static inline void error_keep_first(struct error **first, struct error *next)
{
    if (*first)
        error_destroy(next);
    else
        *first = next;
}

#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *error_ = (call);                                                             \
        if (error_)                                                                                \
            return error_;                                                                         \
    } while (0)
