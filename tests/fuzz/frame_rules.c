/* An input is the call frame instructions of one function. */
#include "targets.h"
#include "unwind/rule_source.h"
#include "unwind/step.h"

#define FUNCTION_START 0x1000
#define FUNCTION_SIZE 16
#define SECTION_NAMES "\0.shstrtab\0.eh_frame"

static void add_word(struct buffer *out, uint32_t word)
{
    buffer_append(out, &word, sizeof word);
}

static void add_table(struct buffer *out, struct bytes instructions)
{
    /* Version 1, no augmentation, factors of 1 and -8, and the return address's register. */
    const uint8_t common[] = {0, 0, 0, 0, 1, 0, 1, 0x78, REGISTER_PC, 0, 0, 0};
    const uint64_t range[] = {FUNCTION_START, FUNCTION_SIZE};
    add_word(out, sizeof common);
    buffer_append(out, common, sizeof common);
    add_word(out, (uint32_t)(sizeof(uint32_t) + sizeof range + instructions.size));
    add_word(out, sizeof common + 2 * sizeof(uint32_t));
    buffer_append(out, range, sizeof range);
    buffer_append(out, instructions.data, instructions.size);
    add_word(out, 0);
}

static struct buffer make_binary(struct bytes instructions)
{
    struct buffer image = {};
    struct {
        Elf64_Ehdr file;
        Elf64_Shdr sections[3];
        char names[32];
    } head = {
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         ET_DYN,
         UNWIND_ELF_MACHINE,
         EV_CURRENT,
         .e_shoff = sizeof head.file,
         .e_ehsize = sizeof head.file,
         .e_shentsize = sizeof *head.sections,
         .e_shnum = 3,
         .e_shstrndx = 1},
        {{},
         {1, SHT_STRTAB, .sh_offset = sizeof head - sizeof head.names, sizeof SECTION_NAMES,
          .sh_link = 0},
         {sizeof "\0.shstrtab", SHT_PROGBITS, SHF_ALLOC, .sh_offset = sizeof head}},
        SECTION_NAMES,
    };
    vector_extend(&image, sizeof head);
    add_table(&image, instructions);
    head.sections[2].sh_size = image.count - sizeof head;
    memcpy(image.items, &head, sizeof head);
    return image;
}

void fuzz_frame_rules(struct bytes input)
{
    AUTO_BUFFER struct buffer image = make_binary(input);
    CLEANUP(elf_file_destroy_at) struct elf_file *file = nullptr;
    if (failed(elf_file_from_image("fuzzed", buffer_bytes(&image), &file)))
        abort();
    CLEANUP(intern_table_deinit) struct intern_table rules = {};
    CLEANUP(rule_source_deinit) struct rule_source source = {.file = file};
    const struct unwind_rule *rule = rule_source_find(&source, FUNCTION_START + 1, false, &rules);
    struct registers registers;
    for (size_t i = 0; i < COUNT_OF(registers.values); i++)
        registers.values[i] = 8 * i;
    if (rule->move_count)
        unwind_step(rule, &(struct stack_copy){0, input}, &registers);
}
