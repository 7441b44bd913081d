/*
 * Start-up stubs, lld's and mold's PLT, the tail of clone and much hand-written assembly have no
 * unwind tables. Their rule is found by running the instructions symbolically as far as a return:
 * the stack pointer there, in terms of today's registers, is the place of the return address.
 */
#include "unwind/code.h"

#include "base/map.h"
#include "binary/x86_64_decode.h"

#define MOST_INSTRUCTIONS 4000
#define MOST_SLOTS 12
#define WORD 8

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

/* A value in terms of the registers at the start: base + offset, or the word there. */
struct value {
    bool known, loaded;
    uint8_t base;
    int64_t offset;
};

struct path {
    uint64_t address;
    struct value registers[MACHINE_REGISTERS];
    struct {
        struct value place, content;
    } slots[MOST_SLOTS]; /* stack words written along the way */
    size_t slot_count;
    bool just_called;
};

enum progress {
    GOES_ON,
    RETURNS,
    DEAD_END,
};

struct search {
    const struct elf_file *file;
    VECTOR(struct path) pending;
    struct map visited;
};

static struct value plus(struct value value, int64_t amount)
{
    if (!value.known || value.loaded)
        return (struct value){0};
    value.offset += amount;
    return value;
}

static struct value load(const struct path *path, struct value place)
{
    place = plus(place, 0);
    for (size_t i = path->slot_count; place.known && i--;)
        if (path->slots[i].place.base == place.base && path->slots[i].place.offset == place.offset)
            return path->slots[i].content;
    place.loaded = true;
    return place;
}

static void store(struct path *path, struct value place, struct value content)
{
    if (plus(place, 0).known && path->slot_count < MOST_SLOTS) {
        path->slots[path->slot_count].place = place;
        path->slots[path->slot_count++].content = content;
    }
}

static void push(struct path *path, struct value content)
{
    path->registers[RSP] = plus(path->registers[RSP], -WORD);
    store(path, path->registers[RSP], content);
}

static struct value pop(struct path *path)
{
    struct value content = load(path, path->registers[RSP]);
    path->registers[RSP] = plus(path->registers[RSP], WORD);
    return content;
}

static struct value memory_place(const struct path *path, const struct x86_instruction *instruction)
{
    if (instruction->rm == X86_NO_BASE)
        return (struct value){0};
    return plus(path->registers[instruction->rm], instruction->displacement);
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
        push(path, (struct value){0});
    } else if (opcode == 0x8f || opcode == 0x9d) {
        pop(path);
    } else if (opcode == 0xc9) {
        registers[RSP] = registers[RBP];
        registers[RBP] = pop(path);
    } else if (instruction->wide && opcode == 0x8d) {
        registers[instruction->reg] = memory_place(path, instruction);
    } else if (instruction->wide && opcode == 0x8b) {
        registers[instruction->reg] =
            memory ? load(path, memory_place(path, instruction)) : registers[instruction->rm];
    } else if (instruction->wide && opcode == 0x89 && !memory) {
        registers[instruction->rm] = registers[instruction->reg];
    } else if (instruction->wide && opcode == 0x89) {
        if (callee_saved >> instruction->reg & 1 && (instruction->rm | 1) == RBP)
            store(path, memory_place(path, instruction), registers[instruction->reg]);
    } else if (instruction->wide && (opcode | 2) == 0x83 && !memory && variant % 5 == 0) {
        int64_t amount = variant == 0 ? instruction->immediate : -instruction->immediate;
        registers[instruction->rm] = plus(registers[instruction->rm], amount);
    } else {
        clobber(path, instruction);
    }
}

static bool code_is(const struct elf_file *file, uint64_t address, const char *pattern)
{
    struct bytes code = elf_file_bytes_at(file, address);
    return code.size >= strlen(pattern) && memcmp(code.data, pattern, strlen(pattern)) == 0;
}

static bool is_first_visit(struct search *search, uint64_t address)
{
    uint32_t *mark = map_slot(&search->visited, address);
    bool first = *mark == NONE;
    *mark = 0;
    return first;
}

static enum progress execute(struct search *search, struct path *path)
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
            path->registers[RSP] = plus(path->registers[RSP], (int64_t)2 * WORD);
        return RETURNS;
    }
    if (opcode == 0xe9 || opcode == 0xeb) {
        path->address = target;
        return is_first_visit(search, target) ? GOES_ON : DEAD_END;
    }
    if ((opcode == 0xff && (variant == 4 || variant == 5)) || opcode == 0xc2 || opcode == 0xc8 ||
        opcode == 0xcc || opcode == 0xf4 || opcode == X86_TWO_BYTE + 0x0b)
        return DEAD_END;

    if (x86_is_conditional_jump(&instruction)) {
        if (is_first_visit(search, target)) {
            vector_push(&search->pending, *path);
            vector_last(&search->pending).address = target;
        }
    } else if (path->just_called) {
        for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
            if (number != RSP && !(callee_saved >> number & 1))
                path->registers[number].known = false;
    } else {
        move_data(path, &instruction);
    }
    return GOES_ON;
}

static void add_move(struct rule_draft *draft, uint8_t target, struct value value)
{
    rule_draft_add(draft, (struct unwind_move){.target = target,
                                               .base = dwarf_numbers[value.base],
                                               .loads = value.loaded,
                                               .offset = (int32_t)value.offset});
}

static bool draft_from_return(struct path *path, struct rule_draft *draft)
{
    struct value return_address = pop(path), cfa = path->registers[RSP];
    if (!cfa.known || !return_address.known || cfa.offset != (int32_t)cfa.offset)
        return false;
    draft->move_count = draft->operation_count = 0;
    add_move(draft, REGISTER_CFA, cfa);
    add_move(draft, REGISTER_PC, return_address);
    for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
        if (callee_saved >> number & 1 && path->registers[number].known)
            add_move(draft, dwarf_numbers[number], path->registers[number]);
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

bool code_draft_rule(const struct elf_file *file, uint64_t address, struct rule_draft *draft)
{
    struct search search = {.file = file};
    struct path path = {.address = address, .just_called = code_follows_call(file, address)};
    for (unsigned number = 0; number < MACHINE_REGISTERS; number++)
        path.registers[number] = (struct value){.known = true, .base = (uint8_t)number};

    bool found = false;
    for (int budget = MOST_INSTRUCTIONS; budget && !found; budget--) {
        enum progress progress = execute(&search, &path);
        if (progress == GOES_ON)
            continue;
        found = progress == RETURNS && draft_from_return(&path, draft);
        if (!search.pending.count)
            break;
        path = search.pending.items[--search.pending.count];
    }
    vector_deinit(&search.pending);
    map_deinit(&search.visited);
    if (found)
        draft->kind = is_after_clone(file, address) ? RULE_AFTER_CLONE : RULE_FROM_CODE;
    return found;
}

void code_draft_frame_pointer_rule(struct rule_draft *draft)
{
    draft->kind = RULE_FRAME_POINTER;
    draft->move_count = draft->operation_count = 0;
    add_move(draft, REGISTER_CFA, (struct value){.base = RBP, .offset = (int64_t)2 * WORD});
    add_move(draft, REGISTER_PC, (struct value){.base = RBP, .offset = WORD, .loaded = true});
    add_move(draft, REGISTER_RBP, (struct value){.base = RBP, .loaded = true});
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
