/* One figure or name in an answer. */
#pragma once

#include "base/common.h"

enum value_kind {
    VALUE_BLANK,   /* it does not apply */
    VALUE_UNKNOWN, /* it applies, and is not known */
    VALUE_TEXT,
    VALUE_TIME,
    VALUE_PERCENT,
    VALUE_COUNT,
    VALUE_ADDRESS,
    VALUE_RATIO, /* a plain fraction, in `percent` */
};

struct value {
    enum value_kind kind;
    bool is_rough; /* it rests on too few samples */
    union {
        const char *text;
        int64_t number; /* a time, a count or an address */
        double percent;
    };
};

#define BLANK_VALUE ((struct value){.kind = VALUE_BLANK})
#define UNKNOWN_VALUE ((struct value){.kind = VALUE_UNKNOWN})

static inline struct value text_value(const char *text)
{
    return (struct value){.kind = VALUE_TEXT, .text = text};
}

static inline struct value text_or_unknown(const char *text)
{
    return *text ? text_value(text) : UNKNOWN_VALUE;
}

static inline struct value time_value(uint64_t time)
{
    return (struct value){.kind = VALUE_TIME, .number = (int64_t)time};
}

static inline struct value count_value(uint64_t count)
{
    return (struct value){.kind = VALUE_COUNT, .number = (int64_t)count};
}

static inline struct value address_or_unknown(uint64_t address)
{
    return address ? (struct value){.kind = VALUE_ADDRESS, .number = (int64_t)address}
                   : UNKNOWN_VALUE;
}

static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static inline struct value percent_value(uint64_t part, uint64_t whole)
{
    return (struct value){.kind = VALUE_PERCENT, .percent = 100 * share_of(part, whole)};
}
