#include "binary/go_functions.h"

#include "base/cursor.h"

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1
#define WORDS_FROM_NAMES_TO_FUNCTIONS 3
#define WORDS_BEFORE_TEXT_IN_MODULE 22

/* The layout is that of pcHeader, functab and _func in Go's runtime/symtab.go. */
void symbol_table_add_go_functions(struct symbol_table *table, const struct elf_file *file)
{
    struct bytes whole =
        elf_section_bytes(file, elf_file_section(file, ".gopclntab")
                                    ?: elf_file_section(file, ".data.rel.ro.gopclntab"));
    struct cursor in = cursor_over(whole);
    uint32_t magic = cursor_u32(&in);
    size_t word = cursor_u32(&in) >> 24;
    uint64_t count = cursor_fixed(&in, word);
    cursor_take(&in, word); /* the number of files */
    uint64_t text_start = cursor_fixed(&in, word), names = cursor_fixed(&in, word);
    cursor_take(&in, WORDS_FROM_NAMES_TO_FUNCTIONS * word);
    uint64_t functions = cursor_fixed(&in, word);
    if (!text_start) { /* from Go 1.26 on, only moduledata has it */
        struct cursor module =
            cursor_at(elf_section_bytes(file, elf_file_section(file, ".go.module")),
                      WORDS_BEFORE_TEXT_IN_MODULE * word);
        text_start = cursor_fixed(&module, word);
    }
    if (in.overrun || !text_start || (magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20))
        return;

    struct cursor entries = cursor_at(whole, functions);
    for (uint32_t start = cursor_u32(&entries), end; count-- && !entries.overrun; start = end) {
        struct cursor function = cursor_at(whole, functions + cursor_u32(&entries) + sizeof start);
        struct cursor name = cursor_at(whole, names + cursor_u32(&function));
        end = cursor_u32(&entries);
        if (end > start && !function.overrun)
            vector_push(&table->sized,
                        {text_start + start, end - start, cursor_string(&name), nullptr, false});
    }
}
