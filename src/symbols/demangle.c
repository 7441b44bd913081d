#include "symbols/demangle.h"

#include <libiberty/demangle.h>

#include "base/text.h"

/* libiberty works on the stack, in proportion to the symbol's length. */
#define LONGEST_DEMANGLED_SYMBOL (16 * KIB)
#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_"

bool is_mangled(const char *symbol)
{
    return starts_with(symbol, "_Z") || starts_with(symbol, "_R");
}

size_t symbol_stem_length(const char *symbol)
{
    static const char *const suffixes[] = {
        "cold",       "part", "constprop", "isra",         "_omp_fn",     "lto_priv", "localalias",
        "_omp_cpyfn", "llvm", "__uniq",    "omp_outlined", "specialized", "_loopfn",
    };
    size_t length = strcspn(symbol, "@");
    for (const char *dot = strchr(symbol, '.'); dot && dot < symbol + length;
         dot = strchr(dot + 1, '.')) {
        size_t word = strcspn(dot + 1, ".@");
        if (dot == symbol || dot[-1] == '.' || !word)
            continue;
        /* gcc numbers nested functions and Fortran's contained procedures. */
        if (strspn(dot + 1, "0123456789") == word && dot == strchr(symbol, '.'))
            return (size_t)(dot - symbol);
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            if (strlen(suffixes[i]) == word && memcmp(dot + 1, suffixes[i], word) == 0)
                return (size_t)(dot - symbol);
    }
    return length;
}

static char *module_procedure(const char *module, const char *separator)
{
    const char *middle = strstr(module, separator);
    if (!middle || middle == module)
        return nullptr;
    return string_format("%.*s::%s", (int)(middle - module), module, middle + strlen(separator));
}

static char *fortran_name(const char *symbol, bool is_fortran)
{
    if (starts_with(symbol, "__"))
        return module_procedure(symbol + 2, "_MOD_"); /* gfortran */
    if (starts_with(symbol, "_QM"))
        return module_procedure(symbol + 3, "P"); /* flang */
    if (starts_with(symbol, "_QP"))
        return string_copy(symbol + 3);
    size_t length = strlen(symbol);
    if (!is_fortran || *symbol == '_' || !ends_with(symbol, "_") ||
        strspn(symbol, LOWER_CASE_NAME) != length)
        return nullptr;
    AUTO_FREE char *plain = string_copy_part(symbol, length - 1);
    return module_procedure(plain, "_mp_") ?: TAKE(plain); /* Intel */
}

struct readable_name demangle(const char *symbol, bool is_fortran)
{
    AUTO_FREE char *stem = string_copy_part(symbol, symbol_stem_length(symbol));
    struct readable_name readable = {};
    if (is_mangled(stem) && strlen(stem) <= LONGEST_DEMANGLED_SYMBOL) {
        int options = DMGL_AUTO | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
        readable.name = cplus_demangle(stem, options);
        readable.full_name = cplus_demangle(stem, options | DMGL_PARAMS);
    }
    if (!readable.name)
        readable.name = fortran_name(stem, is_fortran) ?: string_copy(stem);
    if (!readable.full_name)
        readable.full_name = string_copy(readable.name);
    return readable;
}

void readable_name_deinit(struct readable_name *name)
{
    free(name->name);
    free(name->full_name);
    *name = (struct readable_name){};
}
