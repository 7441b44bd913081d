#include "collect/live_stack.h"

#include <sys/uio.h>

#define FIRST_WINDOW_SIZE (8 * KIB)
#define LARGEST_WINDOW_SIZE (128 * KIB)
/* A frame's saved registers lie within this much below its end. */
#define SAVED_REGISTERS_SIZE (4 * KIB)

static bool may_read(const struct live_stack *live)
{
    return !live->is_standing_still || live->is_standing_still(live->context);
}

/* Windows grow through a run of small frames, and start small again beyond a large one. */
static bool copy_around(struct capture *capture, uint64_t runtime_address)
{
    struct live_stack *live = (struct live_stack *)capture;
    if (!may_read(live)) {
        live->fell_short = true;
        return false;
    }
    uint64_t start = MAX(subtract_or_zero(runtime_address, SAVED_REGISTERS_SIZE),
                         capture->registers.values[REGISTER_SP]);
    size_t last_size = capture->stack.bytes.size;
    bool goes_on = start - capture->stack.runtime_address <= last_size;
    size_t size = MAX(FIRST_WINDOW_SIZE, goes_on ? MIN(4 * last_size, LARGEST_WINDOW_SIZE) : 0);
    vector_reserve(live->window, LARGEST_WINDOW_SIZE);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct iovec local = {live->window->items, size}, remote = {(void *)start, size};
    ssize_t copied = process_vm_readv((pid_t)live->tid, &local, 1, &remote, 1, 0);
    if (copied <= 0)
        return false;
    bool is_good = may_read(live);
    capture->stack =
        (struct stack_copy){start, {live->window->items, is_good ? (size_t)copied : 0}};
    return is_good;
}

void live_stack_begin(struct live_stack *live, const uint64_t *registers)
{
    live->capture = (struct capture){.has_registers = true,
                                     .is_native = true,
                                     .stack.runtime_address = registers[REGISTER_SP],
                                     .copy_around = copy_around};
    memcpy(live->capture.registers.values, registers, REGISTER_COUNT * sizeof *registers);
}

bool live_stack_read(struct live_stack *live)
{
    return copy_around(&live->capture, live->capture.registers.values[REGISTER_SP]);
}
