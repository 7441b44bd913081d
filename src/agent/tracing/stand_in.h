/* Defines a library's function, whatever its header or _FORTIFY_SOURCE make of its name. */
#pragma once

#include "agent/tracing/waits.h"

#define STAND_IN(type, name, ...)                                                                  \
    EXPORTED type stand_in_##name(__VA_ARGS__) __asm__(#name);                                     \
    EXPORTED type stand_in_##name(__VA_ARGS__)

#define SIX_WORDS long a, long b, long c, long d, long e, long f
#define PASS_SIX a, b, c, d, e, f
