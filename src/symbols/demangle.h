/* Symbols as the programmer wrote them: C++, Rust and Fortran. */
#pragma once

#include "base/common.h"

struct readable_name {
    char *name;      /* qualified, without parameters */
    char *full_name; /* with them */
};

/* `is_fortran` says that a plain "name_" is a Fortran procedure's. */
struct readable_name demangle(const char *symbol, bool is_fortran);
void readable_name_deinit(struct readable_name *name);

bool is_mangled(const char *symbol);

/* The length of the symbol without a version, or a compiler's suffix such as ".cold". */
size_t symbol_stem_length(const char *symbol);
