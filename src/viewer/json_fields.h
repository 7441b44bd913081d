/* Short ways to read and write the page's JSON. A field of the wrong type is an absent one. */
#pragma once

#include <jansson.h>

#include "base/clock.h"
#include "base/error.h"

#define AUTO_JSON CLEANUP(json_decrefp)

#define json_for(item, array)                                                                      \
    for (size_t at_ = 0, more_ = 1; more_; more_ = 0)                                              \
        for (json_t * item; (item = json_array_get(array, at_)); at_++)

static inline const char *field_text(const json_t *object, const char *name, const char *otherwise)
{
    return json_string_value(json_object_get(object, name)) ?: otherwise;
}

static inline bool field_flag(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

/* From 0 to `most`. */
static inline double field_number(const json_t *object, const char *name, double otherwise,
                                  double most)
{
    const json_t *value = json_object_get(object, name);
    return json_is_number(value) ? MIN(MAX(json_number_value(value), 0), most) : otherwise;
}

/* Given in seconds. */
static inline uint64_t field_time(const json_t *object, const char *name)
{
    return (uint64_t)(field_number(object, name, 0, 1e9) * (double)SECOND);
}

static inline json_t *json_seconds(uint64_t time)
{
    return json_real(to_seconds(time));
}

/* For text from outside, which may not be UTF-8. Its lines stay lines. */
json_t *json_printable(const char *text);
/* Takes the error. */
json_t *json_from_error(struct error *error);
/* One line of text, which the caller frees. Takes the value. */
char *json_to_line(json_t *value);
