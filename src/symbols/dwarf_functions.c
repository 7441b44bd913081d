#include "symbols/dwarf_functions.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/symbol_names.h"

/* Bounds the following of links, which a damaged file could make endless. */
#define MOST_LINKS 16

static bool follow(Dwarf_Die *die, unsigned link)
{
    Dwarf_Attribute storage;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, link, &storage), &target))
        return false;
    *die = target;
    return true;
}

static Dwarf_Die origin_of(Dwarf_Die die)
{
    for (int i = 0; i < MOST_LINKS && follow(&die, DW_AT_abstract_origin); i++)
        continue;
    return die;
}

static const char *string_of(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute storage;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &storage));
}

static const char *mangled_name_of(Dwarf_Die *die)
{
    const char *name =
        string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name);
    return name && is_mangled(name) ? name : nullptr;
}

static bool is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static bool has_flat_names(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler || language == DW_LANG_Go;
}

/* gcc gives no mangled name to what is local to a file, so the scopes around it are spelled out. */
static void append_qualified_name(struct function_namer *namer, Dwarf_Die die, struct buffer *out,
                                  int depth)
{
    int tag = dwarf_tag(&die);
    const char *name = string_of(&die, DW_AT_name);
    const char *mangled = tag == DW_TAG_subprogram && depth ? mangled_name_of(&die) : nullptr;
    if (mangled) {
        CLEANUP(readable_name_deinit) struct readable_name readable = demangle(mangled, false);
        buffer_text(out, readable.name);
        return;
    }
    Dwarf_Die declaration = origin_of(die), parent;
    follow(&declaration, DW_AT_specification);
    if (depth < MOST_LINKS && !has_flat_names(namer->language) &&
        ancestry_parent(&namer->ancestry, &declaration, &parent))
        append_qualified_name(namer, parent, out, depth + 1);
    if (tag == DW_TAG_lexical_block ||
        (depth && is_fortran(namer->language) && tag != DW_TAG_module))
        return;
    buffer_text(out, out->count ? "::" : "");
    int line = 0;
    if (name || tag == DW_TAG_namespace)
        buffer_text(out, name ?: "(anonymous namespace)");
    else if (dwarf_decl_line(&die, &line) == 0)
        buffer_format(out, "{lambda at line %d}", line);
    else
        buffer_text(out, "{lambda}");
}

static void append_type(Dwarf_Die die, struct buffer *out, int depth)
{
    if (depth == MOST_LINKS || !follow(&die, DW_AT_type)) {
        buffer_text(out, "void");
        return;
    }
    const char *name = string_of(&die, DW_AT_name);
    int tag = dwarf_tag(&die);
    const char *mark = tag == DW_TAG_pointer_type            ? "*"
                       : tag == DW_TAG_reference_type        ? "&"
                       : tag == DW_TAG_rvalue_reference_type ? "&&"
                       : tag == DW_TAG_const_type            ? " const"
                       : tag == DW_TAG_volatile_type         ? " volatile"
                       : tag == DW_TAG_restrict_type         ? ""
                                                             : nullptr;
    if (mark)
        append_type(die, out, depth + 1);
    buffer_text(out, mark ?: name ?: "{unnamed}");
}

/* As the demangler writes them. */
static void append_parameters(Dwarf_Die *function, struct buffer *out)
{
    const char *separator = "";
    buffer_text(out, "(");
    Dwarf_Die child;
    for (int status = dwarf_child(function, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
            !dwarf_hasattr(&child, DW_AT_artificial)) {
            buffer_text(out, separator);
            append_type(child, out, 0);
            separator = ", ";
        }
    }
    buffer_text(out, ")");
}

static struct readable_name name_from_dwarf(struct function_namer *namer, Dwarf_Die *origin)
{
    struct buffer text = {};
    append_qualified_name(namer, *origin, &text, 0);
    char *name = string_copy(buffer_as_string(&text));
    if (!has_flat_names(namer->language) && !is_fortran(namer->language) &&
        namer->language != DW_LANG_Rust && !dwarf_hasattr_integrate(origin, DW_AT_external))
        append_parameters(origin, &text);
    return (struct readable_name){name, buffer_as_string(&text)};
}

/* Rust's older mangling has a hash in place of the generic arguments. */
static void add_generic_arguments(struct readable_name *readable, const char *dwarf_name)
{
    const char *arguments = strchr(dwarf_name, '<');
    if (!arguments || ends_with(readable->name, ">"))
        return;
    char *name = string_format("%s%s", readable->name, arguments);
    readable_name_deinit(readable);
    *readable = (struct readable_name){name, string_copy(name)};
}

/* The symbol that says more than DWARF does: a mangled name, or a C library's public alias. */
static const char *better_symbol(const char *name, struct symbol_group symbols, int language)
{
    if (has_flat_names(language)) {
        const struct symbol *best = *name == '_' ? symbol_group_best(symbols) : nullptr;
        return best && strspn(best->name, "_") <= strspn(name, "_") ? best->name : nullptr;
    }
    for (size_t i = 0; i < symbols.count; i++) {
        AUTO_FREE char *bare = string_copy_part(name, strcspn(name, "<"));
        if (is_mangled(symbols.items[i].name) &&
            (symbols.count == 1 || strstr(symbols.items[i].name, bare)))
            return symbols.items[i].name;
    }
    return nullptr;
}

static char *declaring_file(struct function_namer *namer, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) != 0)
        return nullptr;
    return namer->file_path(namer->context, attribute.cu, number);
}

/*
 * A public function is the same in every unit, and so is a static one from a header, if inlined.
 * Any other static function is its own, whatever its name.
 */
static char *function_key(Dwarf_Die *origin, bool has_copies, bool is_ambiguous, const char *name,
                          const char *file, int line)
{
    if (!is_ambiguous && dwarf_hasattr_integrate(origin, DW_AT_external))
        return string_copy(name);
    uint64_t unit_id = 0;
    dwarf_cu_info(origin->cu, nullptr, nullptr, nullptr, nullptr, &unit_id, nullptr, nullptr);
    int column = 0;
    dwarf_decl_column(origin, &column);
    uint64_t own = has_copies && !is_ambiguous ? 0 : unit_id + dwarf_dieoffset(origin);
    return string_format("%s %s:%d:%d %" PRIx64, name, file ?: "", line, column, own);
}

static uint32_t add_function(struct function_namer *namer, Dwarf_Die *origin, bool has_copies,
                             const char *name, struct symbol_group symbols)
{
    const char *mangled = mangled_name_of(origin);
    CLEANUP(readable_name_deinit) struct readable_name readable = {};
    readable = mangled ? demangle(mangled, false) : name_from_dwarf(namer, origin);
    if (namer->language == DW_LANG_Rust)
        add_generic_arguments(&readable, name);
    /* DWARF spells all of a function's lambdas alike, and so the templates that take them. */
    bool is_ambiguous = !mangled && strstr(readable.full_name, "lambda");
    int line = 0;
    dwarf_decl_line(origin, &line);
    AUTO_FREE char *file = declaring_file(namer, origin);
    AUTO_FREE char *key =
        function_key(origin, has_copies, is_ambiguous, readable.full_name, file, line);
    if (!mangled && (mangled = better_symbol(name, symbols, namer->language))) {
        readable_name_deinit(&readable);
        readable = demangle(mangled, false);
    }

    const struct symbol *symbol = symbol_group_best(symbols);
    AUTO_FREE char *stem =
        mangled ? string_copy_part(mangled, symbol_stem_length(mangled)) : nullptr;
    AUTO_FREE char *others =
        other_names_of(symbols, readable.full_name, is_fortran(namer->language));
    return names_add_function(
        namer->names,
        &(struct function_description){
            .key = key,
            .name = readable.name,
            .full_name = readable.full_name,
            .mangled_name = stem,
            .other_names = others,
            .file = file,
            .line = (uint32_t)line,
            .start = symbol ? symbol->address : 0,
            .is_main_piece = symbol && symbol->name[symbol_stem_length(symbol->name)] != '.',
        });
}

/* gcc puts the body of an OpenMP region in a function of its own, inside the source function. */
static bool find_source_function(struct function_namer *namer, Dwarf_Die *die)
{
    for (int i = 0; i < MOST_LINKS; i++) {
        const char *name = string_of(die, DW_AT_name);
        if (dwarf_tag(die) == DW_TAG_subprogram && !(name && strstr(name, "._omp_")))
            return true;
        Dwarf_Die parent;
        if (!ancestry_parent(&namer->ancestry, die, &parent))
            break;
        *die = origin_of(parent);
    }
    return false;
}

uint32_t function_namer_add(struct function_namer *namer, Dwarf_Die *die,
                            struct symbol_group symbols)
{
    Dwarf_Die origin = origin_of(*die);
    uint64_t key = (uintptr_t)origin.addr;
    uint32_t function = symbols.count ? NONE : map_get(&namer->function_by_origin, key);
    if (function != NONE || !find_source_function(namer, &origin))
        return function;
    const char *name = string_of(&origin, DW_AT_name) ?: mangled_name_of(&origin);
    if (name)
        function = *map_slot(&namer->function_by_origin, key) = add_function(
            namer, &origin, key != (uintptr_t)die->addr || dwarf_hasattr(&origin, DW_AT_inline),
            name, symbols);
    return function;
}

void function_namer_reset(struct function_namer *namer)
{
    ancestry_deinit(&namer->ancestry);
    map_deinit(&namer->function_by_origin);
}
