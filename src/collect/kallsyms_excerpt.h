/* Reads /proc/kallsyms a line at a time, for a machine that has no room for its megabytes. */
#pragma once

#include "base/vector.h"

/* The lines of the last symbol at or before each address. It sorts the addresses. */
char *kallsyms_excerpt(u64_vector *addresses);

/* Whether this user is shown zeros for addresses. */
bool kallsyms_is_hidden(void);
