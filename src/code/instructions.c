#include "code/instructions.h"

#include <elf.h>

#include "code/aarch64.h"
#include "code/x86_64.h"

const struct architecture *architecture_of(const struct module_code *code)
{
    static const struct architecture x86_64 = {x86_64_append, x86_64_load_disassembler,
                                               x86_64_write, x86_64_classify};
    static const struct architecture aarch64 = {aarch64_append, aarch64_load_disassembler,
                                                aarch64_write, aarch64_classify};
    return code->machine == EM_X86_64 ? &x86_64 : code->machine == EM_AARCH64 ? &aarch64 : nullptr;
}

void instructions_add_piece(struct instructions *list, const struct architecture *architecture,
                            const struct code_piece *piece)
{
    size_t row = 0;
    for (size_t at = 0; at < piece->bytes.count; at += vector_last(list).bytes.size) {
        /* A line starts with an instruction, so data among the code misleads no further. */
        while (row < piece->rows.count && piece->rows.items[row].offset <= at)
            row++;
        size_t end = row < piece->rows.count ? piece->rows.items[row].offset : SIZE_MAX;
        architecture->append(
            list, piece->start + at,
            (struct bytes){piece->bytes.items + at, MIN(end, piece->bytes.count) - at});
    }
}

uint32_t instructions_find(const struct instructions *list, uint64_t address)
{
    size_t before = vector_count_up_to(list, address, address);
    return before && address < instruction_end(&list->items[before - 1]) ? (uint32_t)before - 1
                                                                         : NONE;
}
