/* The C library of this machine is the input; binutils and its own unwind tables are the truth. */
#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>

#include "base/text.h"
#include "binary/unwind_entries.h"
#include "binary/x86_64_decode.h"
#include "code/instructions.h"
#include "unit.h"
#include "unwind/cfi.h"
#include "unwind/code.h"

static struct elf_file *open_c_library(void)
{
    Dl_info info;
    struct elf_file *file = nullptr;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &info));
    assert_null(elf_file_open(info.dli_fname, &file));
    return file;
}

#if defined(__x86_64__)
TEST(instruction_lengths_agree_with_objdump)
{
    CLEANUP(elf_file_destroy_at) struct elf_file *file = open_c_library();
    AUTO_FREE char *command = string_format("objdump -d -j .text --insn-width=16 %s", file->path);
    FILE *listing = popen(command, "r"); // NOLINT(cert-env33-c,bugprone-command-processor)
    assert(listing);
    size_t checked = 0;
    for (char line[512], *bytes; fgets(line, sizeof line, listing);) {
        uint64_t address = strtoull(line, &bytes, 16);
        /* objdump shows fwait and the instruction after it as one. */
        if (!starts_with(bytes, ":\t") || starts_with(bytes, ":\t9b"))
            continue;
        size_t length = 0;
        while (bytes[2 + 3 * length] > ' ')
            length++;
        struct x86_instruction instruction;
        assert_true(x86_decode(elf_file_bytes_at(file, address), &instruction));
        if (instruction.length != length)
            fail_msg("%u bytes for %s", instruction.length, line);
        checked++;
    }
    assert_int_equal(pclose(listing), 0);
    assert_true(checked > 100000);
}
#endif

static bool draft_to_return(const struct elf_file *file, uint64_t address, struct rule_draft *draft)
{
    return code_draft_rule(file, address, false, draft);
}

static void compare_with_tables(bool (*draft)(const struct elf_file *, uint64_t,
                                              struct rule_draft *),
                                size_t least)
{
    CLEANUP(elf_file_destroy_at) struct elf_file *file = open_c_library();
    AUTO_VECTOR struct address_ranges functions = unwind_entry_ranges(file);
    Dwarf_CFI *table = dwarf_getcfi_elf(file->elf);
    struct module_code code = {.machine = UNWIND_ELF_MACHINE};
    size_t compared = 0, agreed = 0;
    vector_for (function, &functions) {
        struct code_piece piece = {.start = function->start};
        piece.bytes.items = (uint8_t *)elf_file_bytes_at(file, function->start).data;
        piece.bytes.count = function->end - function->start;
        AUTO_VECTOR struct instructions list = {};
        instructions_add_piece(&list, architecture_of(&code), &piece);
        vector_for (each, &list) {
            struct rule_draft truth, found;
            uint64_t at = each->address;
            if (each->flow == FLOW_PADDING || random_below(10) ||
                !cfi_draft_rule(table, at, &truth) || truth.kind != RULE_TABLE ||
                !draft(file, at, &found) || found.moves[0].base != truth.moves[0].base)
                continue;
            compared++;
            agreed += found.moves[0].offset == truth.moves[0].offset;
        }
    }
    dwarf_cfi_end(table);
    print_message("%zu of %zu agree\n", agreed, compared);
    assert_true(compared > least && agreed > compared * 0.99);
}

TEST(rules_read_from_code_agree_with_the_tables)
{
    compare_with_tables(draft_to_return, 10000);
}

/* On AArch64 these rules go by the frame pointer, and the tables do not. */
#if defined(__x86_64__)
static bool draft_for_caller(const struct elf_file *file, uint64_t address,
                             struct rule_draft *draft)
{
    return code_follows_call(file, address) && code_draft_rule_from_start(file, address, draft);
}

TEST(rules_read_from_the_start_of_a_function_agree_with_the_tables)
{
    compare_with_tables(draft_for_caller, 500);
}
#endif
