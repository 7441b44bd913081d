/* What the instructions of x86-64 do to a frame. */
#include "unwind/code.h"

#if defined(__x86_64__)

#include <ucontext.h>

#include "binary/x86_64_decode.h"
#include "unwind/paths.h"

/* As the processor numbers them. */
enum {
    RSP = 4,
    RBP = 5,
    MACHINE_REGISTERS = 16,
};
static const uint8_t dwarf_numbers[MACHINE_REGISTERS] = {
    REGISTER_RAX,
    REGISTER_RCX,
    REGISTER_RDX,
    REGISTER_RBX,
    REGISTER_RSP,
    REGISTER_RBP,
    REGISTER_RSI,
    REGISTER_RDI,
    8,
    9,
    10,
    11,
    REGISTER_R12,
    REGISTER_R13,
    REGISTER_R14,
    REGISTER_R15,
};
static const unsigned callee_saved = 1 << 3 | 1 << RBP | 0xf << 12;

static void push(struct path *path, struct value content)
{
    path->registers[RSP] = value_plus(path->registers[RSP], -WORD);
    path_store(path, path->registers[RSP], content);
}

static struct value pop(struct path *path)
{
    struct value content = path_load(path, path->registers[RSP]);
    path->registers[RSP] = value_plus(path->registers[RSP], WORD);
    return content;
}

static struct value memory_place(const struct path *path, const struct x86_instruction *instruction)
{
    if (instruction->rm == X86_NO_BASE)
        return (struct value){};
    return value_plus(path->registers[instruction->rm], instruction->displacement);
}

/* Forgets the register that an arithmetic instruction writes. */
static void clobber(struct path *path, const struct x86_instruction *instruction)
{
    unsigned opcode = instruction->opcode, variant = instruction->reg & 7;
    bool arithmetic = opcode < 0x38;
    if ((arithmetic && (opcode & 7) == 3) || opcode == 0x63 || opcode == 0x69 || opcode == 0x6b ||
        opcode == 0x87 || opcode == 0x8b || opcode == 0x8d)
        path->registers[instruction->reg].known = false;
    if (!instruction->rm_is_memory &&
        ((arithmetic && (opcode & 7) == 1) || ((opcode | 2) == 0x83 && variant != 7) ||
         opcode == 0x87 || opcode == 0x89 || opcode == 0xc1 || opcode == 0xc7 ||
         (opcode | 2) == 0xd3 || (opcode == 0xff && variant < 2)))
        path->registers[instruction->rm].known = false;
    if ((opcode & ~7u) == 0xb8)
        path->registers[instruction->opcode_register].known = false;
}

static void move_data(struct path *path, const struct x86_instruction *instruction)
{
    struct value *registers = path->registers;
    unsigned opcode = instruction->opcode, variant = instruction->reg & 7;
    bool memory = instruction->rm_is_memory;
    if ((opcode & ~7u) == 0x50) {
        push(path, registers[instruction->opcode_register]);
    } else if ((opcode & ~7u) == 0x58) {
        registers[instruction->opcode_register] = pop(path);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
               (opcode == 0xff && variant == 6)) {
        push(path, (struct value){});
    } else if (opcode == 0x8f || opcode == 0x9d) {
        pop(path);
    } else if (opcode == 0xc9) {
        registers[RSP] = registers[RBP];
        registers[RBP] = pop(path);
    } else if (instruction->wide && opcode == 0x8d) {
        registers[instruction->reg] = memory_place(path, instruction);
    } else if (instruction->wide && opcode == 0x8b) {
        registers[instruction->reg] =
            memory ? path_load(path, memory_place(path, instruction)) : registers[instruction->rm];
    } else if (instruction->wide && opcode == 0x89 && !memory) {
        registers[instruction->rm] = registers[instruction->reg];
    } else if (instruction->wide && opcode == 0x89) {
        if (callee_saved >> instruction->reg & 1 && (instruction->rm | 1) == RBP)
            path_store(path, memory_place(path, instruction), registers[instruction->reg]);
    } else if (instruction->wide && (opcode | 2) == 0x83 && !memory && variant % 5 == 0) {
        int64_t amount = variant == 0 ? instruction->immediate : -instruction->immediate;
        registers[instruction->rm] = value_plus(registers[instruction->rm], amount);
    } else {
        clobber(path, instruction);
    }
}

static bool code_is(const struct elf_file *file, uint64_t address, const char *pattern)
{
    struct bytes code = elf_file_bytes_at(file, address);
    return code.size >= strlen(pattern) && memcmp(code.data, pattern, strlen(pattern)) == 0;
}

static enum progress execute(struct path_search *search, struct path *path)
{
    struct x86_instruction instruction;
    uint64_t start = path->address;
    if (!x86_decode(elf_file_bytes_at(search->file, start), &instruction))
        return DEAD_END;
    path->address += instruction.length;
    uint64_t target = path->address + (uint64_t)instruction.immediate;
    unsigned opcode = instruction.opcode, variant = instruction.reg & 7;

    /* Padding or a function's first instruction after a call: the call does not return. */
    bool is_boundary = opcode == X86_TWO_BYTE + 0x1e || opcode == 0x50 + RBP ||
                       (opcode == X86_TWO_BYTE + 0x1f && path->address % 16 == 0);
    if (path->just_called && is_boundary)
        return DEAD_END;
    path->just_called = opcode == 0xe8 || (opcode == 0xff && variant == 2);

    if (opcode == 0xc3)
        return RETURNS;
    if (opcode == 0xff && variant == 4 && instruction.rip_relative) {
        /* A tail call. The PLT's lazy-binding head has pushed two words for the resolver. */
        if (code_is(search->file, start - 6, "\xff\x35"))
            path->registers[RSP] = value_plus(path->registers[RSP], (int64_t)2 * WORD);
        return RETURNS;
    }
    if (opcode == 0xe9 || opcode == 0xeb)
        return path_jump(search, path, target);
    if ((opcode == 0xff && (variant == 4 || variant == 5)) || opcode == 0xc2 || opcode == 0xc8 ||
        opcode == 0xcc || opcode == 0xf4 || opcode == X86_TWO_BYTE + 0x0b)
        return DEAD_END;

    if (x86_is_conditional_jump(&instruction)) {
        path_branch(search, path, target);
    } else if (path->just_called) {
        for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
            if (number != RSP && !(callee_saved >> number & 1))
                path->registers[number].known = false;
    } else {
        move_data(path, &instruction);
    }
    return GOES_ON;
}

static bool draft_from_return(struct path_search *, struct path *path, struct rule_draft *draft)
{
    struct value return_address = pop(path);
    if (!draft_frame(draft, path->registers[RSP], return_address))
        return false;
    for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
        if (callee_saved >> number & 1)
            draft_register(draft, dwarf_numbers[number], path->registers[number]);
    return true;
}

/* Within "syscall; test %rax,%rax; jl error; jz child; ret", as the C library's clone has it. */
static bool is_after_clone(const struct elf_file *file, uint64_t address)
{
    for (uint64_t back = 2; back <= 7; back++)
        if (code_is(file, address - back, "\x0f\x05\x48\x85\xc0\x7c"))
            return true;
    return false;
}

static struct path path_from(uint64_t address)
{
    struct path path = {.address = address};
    for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
        path.registers[number] = (struct value){.known = true, .base = dwarf_numbers[number]};
    return path;
}

bool code_draft_rule(const struct elf_file *file, uint64_t address, bool is_return,
                     struct rule_draft *draft)
{
    struct path_search search = {file, execute, .draft_at_end = draft_from_return};
    struct path path = path_from(address);
    path.just_called = is_return || code_follows_call(file, address);
    if (!path_search_run(search, path, draft))
        return false;
    draft->kind = is_after_clone(file, address) ? RULE_AFTER_CLONE : RULE_FROM_CODE;
    return true;
}

/* A function's body keeps the stack aligned, so a start that is really inside one fails here. */
static bool draft_from_start(struct path_search *, struct path *path, struct rule_draft *draft)
{
    struct value sp = path->registers[RSP];
    return sp.offset % (2 * WORD) == -WORD &&
           draft_from_saves(draft, path, REGISTER_PC, WORD, REGISTER_SP, sp);
}

static bool may_end_function(const struct x86_instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    return opcode == 0xc3 || opcode == 0xcc || opcode == 0x90 || (opcode | 1) == 0xe9 ||
           opcode == 0xeb || opcode == X86_TWO_BYTE + 0x1f ||
           (opcode == 0xff && (instruction->reg & 7) == 4);
}

static bool may_start_function(const struct x86_instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    bool saves = (opcode & ~7u) == 0x50 && callee_saved >> instruction->opcode_register & 1;
    bool reserves = instruction->wide && (opcode | 2) == 0x83 && !instruction->rm_is_memory &&
                    instruction->rm == RSP && (instruction->reg & 7) == 5;
    return saves || reserves || opcode == X86_TWO_BYTE + 0x1e;
}

/* Decoding from any byte soon falls into step. Returns 0 if there is none. */
static uint64_t likely_start(const struct elf_file *file, uint64_t address)
{
    CLEANUP(map_deinit) struct map branch_targets = {};
    uint64_t start = 0;
    bool may_have_ended = true;
    struct x86_instruction each;
    for (uint64_t at = subtract_or_zero(address, LONGEST_FUNCTION); at < address;
         at += each.length) {
        if (!x86_decode(elf_file_bytes_at(file, at), &each))
            each = (struct x86_instruction){.length = 1, .opcode = 0xcc};
        if (may_have_ended && may_start_function(&each) && map_get(&branch_targets, at) == NONE)
            start = at;
        if (x86_is_conditional_jump(&each) || each.opcode == 0xeb)
            *map_slot(&branch_targets, at + each.length + (uint64_t)each.immediate) = 0;
        may_have_ended = may_end_function(&each);
    }
    return start;
}

bool code_draft_rule_from_start(const struct elf_file *file, uint64_t address,
                                struct rule_draft *draft)
{
    struct path_search search = {file, execute, draft_from_start, .goal = address};
    struct path path = path_from(likely_start(file, address));
    path_store(&path, path.registers[RSP], (struct value){.known = true, .base = REGISTER_PC});
    return path.address && path_search_run(search, path, draft);
}

/* "mov $15, %rax; syscall". musl's has no table, nor has the agent's. */
static bool is_in_signal_return(const struct elf_file *file, uint64_t address, bool is_return)
{
    static const uint8_t code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    static const uint8_t stops[] = {0, 7, sizeof code};
    for (size_t i = 0; i < (is_return ? 1 : COUNT_OF(stops)); i++) {
        struct bytes found = elf_file_bytes_at(file, address - stops[i]);
        if (found.size >= sizeof code && memcmp(found.data, code, sizeof code) == 0)
            return true;
    }
    return false;
}

static struct value interrupted(size_t number)
{
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    int64_t first = offsetof(ucontext_t, uc_mcontext.gregs);
    return (struct value){true, true, REGISTER_RSP, first + WORD * places[number]};
}

/* musl's clone starts a thread with "call *%r9", and then asks the kernel to end it. */
void code_correct_rule(const struct elf_file *file, uint64_t address, bool is_return,
                       struct rule_draft *draft)
{
    if (is_return && draft->kind != RULE_TABLE &&
        code_is(file, address - 3, "\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c\x0f\x05"))
        draft->kind = RULE_OUTERMOST;
    else if (draft->kind != RULE_TABLE && draft->kind != RULE_SIGNAL &&
             is_in_signal_return(file, address, is_return))
        draft_signal_rule(draft, interrupted);
}

void code_draft_frame_pointer_rule(struct rule_draft *draft)
{
    struct path path = {.registers[RSP] = {.known = true, .base = REGISTER_RBP}};
    path.registers[RBP] = pop(&path);
    draft_from_return(nullptr, &path, draft);
    draft->kind = RULE_FRAME_POINTER;
}

bool code_follows_call(const struct elf_file *file, uint64_t address)
{
    for (unsigned length = 2; length <= 7; length++) {
        struct x86_instruction instruction;
        if (x86_decode(elf_file_bytes_at(file, address - length), &instruction) &&
            instruction.length == length &&
            (instruction.opcode == 0xe8 ||
             (instruction.opcode == 0xff && (instruction.reg & 7) == 2)))
            return true;
    }
    return false;
}

#endif
