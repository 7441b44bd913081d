#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Defines a test, and registers it. */
#define TEST(name)                                                                                 \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        register_test((struct CMUnitTest)cmocka_unit_test(name));                                  \
    }                                                                                              \
    static void name(void **)

void register_test(struct CMUnitTest test);

/* The same sequence in every run. A limit of 0 gives any 64-bit number. */
uint64_t random_below(uint64_t limit);
