/*
 * Evaluates the formulas of processors.h. They have numbers, events, #definitions, parentheses,
 * + - * / with spaces around them, min(a, b), and above(value, limit, then, otherwise).
 * "a ?? b" is b if a is unknown. An unknown, such as an event that was not counted, is NAN.
 */
#pragma once

#include "pmu/processors.h"

struct formula_inputs {
    const struct processor *processor; /* or null */
    double (*count_of)(void *context, const char *event);
    void *context;
};

/* `name` is a definition's, without its "#". */
double formula_value(const struct formula_inputs *inputs, const char *name);
