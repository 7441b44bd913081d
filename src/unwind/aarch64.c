/* What the instructions of AArch64 do to a frame. */
#include "unwind/code.h"

#if defined(__aarch64__)

#include <signal.h>
#include <ucontext.h>

#include "binary/aarch64_decode.h"
#include "binary/go_functions.h"
#include "unwind/paths.h"

#define FIRST_CALLEE_SAVED 19
#define CONSTANT 0xff /* the base of a value that is a plain number */
/* Of a prologue or an epilogue, in bytes. */
#define LONGEST_RUN (24 * A64_SIZE)

#define SYSTEM_CALL 0xd4000001       /* svc 0 */
#define CHOOSE_SIGRETURN 0xd2801168  /* mov x8, 139 */
#define CHOOSE_EXIT 0xd2800ba8       /* mov x8, 93 */
#define PUSH_FOR_RESOLVER 0xa9bf7bf0 /* stp x16, x30, [sp, -16]! */
#define GO_NOP 0xaa0003e0            /* mov x0, x0 */

static struct a64_instruction instruction_at(const struct elf_file *file, uint64_t address)
{
    return a64_decode(elf_file_bytes_at(file, address));
}

static struct value at_start(uint8_t number)
{
    return (struct value){.known = true, .base = number};
}

static struct path path_from(uint64_t address)
{
    struct path path = {.address = address};
    for (uint8_t number = 0; number <= A64_SP; number++)
        path.registers[number] = at_start(number);
    return path;
}

static struct value get(const struct path *path, uint8_t number)
{
    return number == A64_NO_REGISTER ? at_start(CONSTANT) : path->registers[number];
}

static void transfer(struct path *path, const struct a64_instruction *instruction)
{
    struct value base = get(path, instruction->base);
    const uint8_t moved[] = {instruction->result, instruction->second};
    for (size_t i = 0; i < COUNT_OF(moved); i++) {
        struct value place = value_plus(base, instruction->immediate + (int64_t)(i * WORD));
        if (instruction->kind == A64_LOAD)
            path->registers[moved[i]] = path_load(path, place);
        else if (moved[i] >= FIRST_CALLEE_SAVED && moved[i] <= A64_LR &&
                 (instruction->base == A64_SP || instruction->base == A64_FP))
            path_store(path, place, path->registers[moved[i]]);
    }
    if (instruction->writeback)
        path->registers[instruction->base] = value_plus(base, instruction->writeback);
}

/* What is written to no register lands in the PC's place, which nothing reads. */
static void move_data(struct path *path, const struct a64_instruction *instruction)
{
    struct value *result = &path->registers[instruction->result];
    struct value base = get(path, instruction->base), second = get(path, instruction->second);
    if (instruction->kind == A64_LOAD || instruction->kind == A64_STORE)
        transfer(path, instruction);
    else if (instruction->kind == A64_ADD)
        *result = instruction->immediate ? value_plus(base, instruction->immediate) : base;
    else if (instruction->kind == A64_ADD_TWO && value_plus(second, 0).base == CONSTANT)
        *result = value_plus(base, (int32_t)second.offset * instruction->immediate);
    else
        *result = (struct value){};
}

static void forget_at_call(struct path *path)
{
    for (size_t number = 0; number < FIRST_CALLEE_SAVED; number++)
        path->registers[number].known = false;
    path->registers[A64_LR].known = false;
}

/* The first or the last address of the straight code around this one. */
static uint64_t run_edge(const struct elf_file *file, uint64_t address, bool goes_back)
{
    uint64_t at = address;
    for (; (goes_back ? address - at : at - address) < LONGEST_RUN;
         at = goes_back ? at - A64_SIZE : at + A64_SIZE) {
        struct a64_instruction instruction = instruction_at(file, goes_back ? at - A64_SIZE : at);
        if (!a64_is_sequential(&instruction))
            break;
    }
    return at;
}

/* The registers at the address, in terms of those at the start of the straight code before it. */
static struct path run_up_to(const struct elf_file *file, uint64_t address)
{
    struct path path = path_from(run_edge(file, address, true));
    for (; path.address < address; path.address += A64_SIZE) {
        struct a64_instruction instruction = instruction_at(file, path.address);
        move_data(&path, &instruction);
    }
    return path;
}

static bool moves_link(const struct a64_instruction *transfer)
{
    return transfer->base == A64_SP && (transfer->result == A64_LR || transfer->second == A64_LR);
}

static bool follows_load_of_link(const struct elf_file *file, uint64_t address)
{
    for (uint64_t at = run_edge(file, address, true); at < address; at += A64_SIZE) {
        struct a64_instruction instruction = instruction_at(file, at);
        if (instruction.kind == A64_LOAD && moves_link(&instruction))
            return true;
    }
    return false;
}

/* It is a tail call or a switch. Stubs use x16 and x17; other tail calls first undo their frame. */
static enum progress jump_to_register(const struct elf_file *file, struct path *path,
                                      uint64_t address, uint8_t number)
{
    if (instruction_at(file, address - 4 * (uint64_t)A64_SIZE).word == PUSH_FOR_RESOLVER)
        path->registers[A64_SP] = value_plus(path->registers[A64_SP], 2 * (int64_t)WORD);
    return number == 16 || number == 17 || number == A64_LR || follows_load_of_link(file, address)
               ? RETURNS
               : DEAD_END;
}

static enum progress execute(struct path_search *search, struct path *path)
{
    uint64_t address = path->address;
    struct a64_instruction instruction = instruction_at(search->file, address);
    uint64_t target = address + (uint64_t)instruction.immediate;
    path->address += A64_SIZE;
    switch (instruction.kind) {
    case A64_CALL:
        forget_at_call(path);
        return GOES_ON;
    case A64_BRANCH:
        path_branch(search, path, target);
        return GOES_ON;
    case A64_JUMP:
        return instruction.base == A64_NO_REGISTER
                   ? path_jump(search, path, target)
                   : jump_to_register(search->file, path, address, instruction.base);
    case A64_RETURN:
        path->registers[A64_LR] = path->registers[instruction.base];
        return RETURNS;
    case A64_TRAP:
        return DEAD_END;
    default:
        /* After a call that never returns, the path has run into the next function's prologue. */
        if (instruction.kind == A64_STORE && !path->registers[A64_LR].known &&
            moves_link(&instruction))
            return DEAD_END;
        move_data(path, &instruction);
        return GOES_ON;
    }
}

static bool draft_from_return(struct path_search *search, struct path *path,
                              struct rule_draft *draft)
{
    struct value *registers = path->registers;
    if (registers[A64_SP].loaded || !draft_frame(draft, registers[A64_SP], registers[A64_LR]))
        return false;
    /* Go keeps the frame pointer below the stack pointer, where the kernel's copy does not reach.
     */
    if (is_go_program(search->file))
        registers[A64_FP] = value_plus(registers[A64_SP], -WORD);
    for (uint8_t number = FIRST_CALLEE_SAVED; number <= A64_LR; number++)
        if (registers[number].loaded || registers[number].base != number ||
            registers[number].offset)
            draft_register(draft, number, registers[number]);
    return true;
}

bool code_draft_rule(const struct elf_file *file, uint64_t address, bool is_return,
                     struct rule_draft *draft)
{
    struct path_search search = {file, execute, .draft_at_end = draft_from_return};
    struct path path = path_from(address), before = run_up_to(file, address);
    /* The size of a large frame is put in a register first. */
    for (size_t number = 0; number < FIRST_CALLEE_SAVED; number++)
        if (before.registers[number].base == CONSTANT)
            path.registers[number] = before.registers[number];
    if (is_return)
        forget_at_call(&path);
    if (is_return && is_go_program(file))
        path.registers[A64_SP] = value_plus(at_start(A64_FP), WORD);
    if (!path_search_run(search, path, draft))
        return false;
    draft->kind = RULE_FROM_CODE;
    return true;
}

static bool draft_from_start(struct path_search *, struct path *path, struct rule_draft *draft)
{
    return draft_from_saves(draft, path, A64_LR, 0, A64_FP, path->registers[A64_FP]) ||
           draft_from_saves(draft, path, A64_LR, 0, A64_SP, path->registers[A64_SP]);
}

bool code_draft_rule_from_start(const struct elf_file *file, uint64_t address,
                                struct rule_draft *draft)
{
    struct path_search search = {file, execute, draft_from_start, .goal = address};
    for (uint64_t at = address - A64_SIZE; address - at < LONGEST_FUNCTION; at -= A64_SIZE) {
        struct a64_instruction instruction = instruction_at(file, at);
        if (instruction.kind == A64_STORE && moves_link(&instruction))
            return path_search_run(search, path_from(run_edge(file, at, true)), draft);
    }
    return false;
}

void code_draft_frame_pointer_rule(struct rule_draft *draft)
{
    struct path path = {};
    struct value record = at_start(A64_FP), link = path_load(&path, value_plus(record, WORD));
    draft_frame(draft, value_plus(record, 2 * WORD + SP_IS_LOWER_BOUND), link);
    draft_register(draft, A64_FP, path_load(&path, record));
    draft_register(draft, A64_LR, link);
    draft->kind = RULE_FRAME_POINTER;
}

bool code_follows_call(const struct elf_file *file, uint64_t address)
{
    return address % A64_SIZE == 0 && instruction_at(file, address - A64_SIZE).kind == A64_CALL;
}

/* The kernel's trampoline has no table, or one that knows only the frame pointer. */
static bool is_in_signal_return(const struct elf_file *file, uint64_t address, bool is_return)
{
    for (uint64_t back = 0; back <= (is_return ? 0 : 2 * A64_SIZE); back += A64_SIZE)
        if (instruction_at(file, address - back).word == CHOOSE_SIGRETURN &&
            instruction_at(file, address - back + A64_SIZE).word == SYSTEM_CALL)
            return true;
    return false;
}

static struct value interrupted(size_t number)
{
    size_t first = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    return (struct value){true, true, A64_SP, (int64_t)(first + number * WORD)};
}

/* makecontext and Go start a stack with a return to where nothing has called. */
static bool is_planted(const struct elf_file *file, uint64_t address)
{
    struct a64_instruction before = instruction_at(file, address - A64_SIZE);
    return address % A64_SIZE == 0 && instruction_at(file, address).kind != A64_TRAP &&
           (before.kind == A64_PADDING || before.kind == A64_JUMP || before.word == GO_NOP);
}

/* After "svc 0", glibc's clone has "cmp x0, 0; b.eq child", and musl's "cbz x0, child; ret". */
static bool is_after_clone(const struct elf_file *file, uint64_t address)
{
    for (uint64_t at = address; address - at <= A64_SIZE; at -= A64_SIZE) {
        uint32_t first = instruction_at(file, at).word;
        struct a64_instruction second = instruction_at(file, at + A64_SIZE);
        if (instruction_at(file, at - A64_SIZE).word == SYSTEM_CALL &&
            ((first == 0xf100001f && (second.word & 0xff00001f) == 0x54000000) ||
             (first == 0xb4000040 && second.kind == A64_RETURN)))
            return true;
    }
    return false;
}

/* The draft says that there is no frame yet. */
static void correct_prologue(const struct elf_file *file, uint64_t address,
                             struct rule_draft *draft)
{
    struct path path = run_up_to(file, address);
    struct value sp = value_plus(path.registers[A64_SP], 0);
    if (sp.base != A64_SP || sp.offset >= 0)
        return;
    if (!draft_from_saves(draft, &path, A64_LR, 0, A64_SP, sp))
        draft_frame(draft, value_plus(at_start(A64_SP), -sp.offset), at_start(A64_LR));
    draft->kind = RULE_TABLE;
}

static void correct_epilogue(const struct elf_file *file, uint64_t address,
                             struct rule_draft *draft)
{
    uint64_t end = run_edge(file, address, false);
    enum a64_kind last = instruction_at(file, end).kind;
    if ((last == A64_RETURN || (last == A64_JUMP && follows_load_of_link(file, end))) &&
        code_draft_rule(file, address, false, draft))
        draft->kind = RULE_TABLE;
}

/* The table of glibc's lazy binding leaves out the two words that the PLT has pushed. */
static bool saves_link_above_frame(const struct rule_draft *draft)
{
    const struct unwind_move *link = &draft->moves[1];
    return link->base == REGISTER_CFA && link->loads && !link->is_expression && link->offset >= 0;
}

void code_correct_rule(const struct elf_file *file, uint64_t address, bool is_return,
                       struct rule_draft *draft)
{
    const struct unwind_move *cfa = draft->moves;
    if (is_in_signal_return(file, address, is_return)) {
        draft_signal_rule(draft, interrupted);
    } else if (draft->kind == RULE_TABLE && saves_link_above_frame(draft)) {
        code_draft_rule(file, address, is_return, draft);
    } else if (is_return) {
        if (is_planted(file, address))
            draft->kind = RULE_PLANTED;
        else if (draft->kind != RULE_TABLE &&
                 instruction_at(file, address).word == CHOOSE_EXIT) /* musl's clone */
            draft->kind = RULE_OUTERMOST;
        else if (is_go_program(file))
            code_draft_rule(file, address, true, draft);
    } else if (draft->kind != RULE_UNKNOWN && draft->kind != RULE_OUTERMOST &&
               is_after_clone(file, address)) {
        draft->kind = RULE_AFTER_CLONE;
    } else if (draft->kind == RULE_TABLE) {
        /* Before version 15, LLVM describes a function's body, and not its first and last steps. */
        if (cfa->base == A64_SP && !cfa->offset && !cfa->is_expression)
            correct_prologue(file, address, draft);
        else
            correct_epilogue(file, address, draft);
    }
}

#endif
