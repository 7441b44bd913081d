#include "collect/perf_sample.h"

#include "collect/perf_arch.h"

#define WORD sizeof(uint64_t)
#define BRANCH_SIZE (3 * WORD)
#define LONGEST_SKID_IN_A_FUNCTION 512
#define BRANCH_HAS_COUNTERS (1 << 19) /* PERF_SAMPLE_BRANCH_COUNTERS, which older headers lack */

/* The values of perf_mem_data_src.mem_lvl_num. */
static const uint8_t levels_by_number[16] = {
    [0x1] = LEVEL_L1,    [0x2] = LEVEL_L2,          [0x3] = LEVEL_L3,    [0x4] = LEVEL_L3,
    [0x5] = LEVEL_L2,    [0x6] = LEVEL_L3,          [0x8] = LEVEL_OTHER, [0x9] = LEVEL_OTHER,
    [0xa] = LEVEL_OTHER, [0xb] = LEVEL_L3,          [0xd] = LEVEL_DRAM,  [0xe] = LEVEL_OTHER,
    [0x7] = LEVEL_L1,    [0xc] = LEVEL_FILL_BUFFER,
};

static const struct {
    unsigned bits;
    uint8_t level;
} levels_by_bit[] = {
    {PERF_MEM_LVL_L1, LEVEL_L1},
    {PERF_MEM_LVL_LFB, LEVEL_FILL_BUFFER},
    {PERF_MEM_LVL_L2, LEVEL_L2},
    {PERF_MEM_LVL_L3, LEVEL_L3},
    {PERF_MEM_LVL_LOC_RAM, LEVEL_DRAM},
    {PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, LEVEL_REMOTE_DRAM},
    {PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, LEVEL_REMOTE_CACHE},
    {PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC, LEVEL_OTHER},
};

static uint64_t word_if(struct cursor *in, uint64_t is_there)
{
    return is_there ? cursor_u64(in) : 0;
}

static struct bytes take_items(struct cursor *in, uint64_t count, size_t size)
{
    return cursor_take(in, count > UINT32_MAX ? UINT64_MAX : count * size);
}

static void read_counters(uint64_t format, struct cursor *in, struct perf_sample *sample)
{
    size_t times = WORD * (size_t)__builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                                 PERF_FORMAT_TOTAL_TIME_RUNNING));
    uint64_t count = 1;
    if (format & PERF_FORMAT_GROUP) {
        count = cursor_u64(in);
        cursor_take(in, times);
        times = 0;
    }
    sample->reading_id_offset = format & PERF_FORMAT_ID ? WORD + times : 0;
    sample->reading_size =
        times +
        WORD * (1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | READ_FORMAT_LOST)));
    sample->readings = take_items(in, count, sample->reading_size);
}

static void read_branches(uint64_t kinds, struct cursor *in, struct perf_sample *sample)
{
    uint64_t count = cursor_u64(in);
    word_if(in, kinds & PERF_SAMPLE_BRANCH_HW_INDEX);
    sample->branches = take_items(in, count, BRANCH_SIZE);
    take_items(in, kinds & BRANCH_HAS_COUNTERS ? count : 0, WORD);
}

bool perf_sample_read(const struct perf_event_attr *layout, struct bytes record,
                      struct perf_sample *sample)
{
    uint64_t type = layout->sample_type;
    struct cursor in = cursor_at(record, sizeof(struct perf_event_header));
    *sample = (struct perf_sample){};
    word_if(&in, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(&in, type & PERF_SAMPLE_IP);
    uint64_t task = word_if(&in, type & PERF_SAMPLE_TID);
    sample->pid = (uint32_t)task;
    sample->tid = (uint32_t)(task >> 32);
    sample->time = word_if(&in, type & PERF_SAMPLE_TIME);
    sample->data_address = word_if(&in, type & PERF_SAMPLE_ADDR);
    word_if(&in, type & PERF_SAMPLE_ID);
    word_if(&in, type & PERF_SAMPLE_STREAM_ID);
    word_if(&in, type & PERF_SAMPLE_CPU);
    sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&in) : layout->sample_period;
    if (type & PERF_SAMPLE_READ)
        read_counters(layout->read_format, &in, sample);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->chain = take_items(&in, cursor_u64(&in), WORD);
    if (type & PERF_SAMPLE_RAW)
        cursor_take(&in, cursor_u32(&in));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        read_branches(layout->branch_sample_type, &in, sample);
    if ((sample->register_abi = word_if(&in, type & PERF_SAMPLE_REGS_USER)))
        sample->registers =
            take_items(&in, (uint64_t)__builtin_popcountll(layout->sample_regs_user), WORD);
    sample->stack_space = cursor_take(&in, word_if(&in, type & PERF_SAMPLE_STACK_USER));
    uint64_t filled = word_if(&in, sample->stack_space.size);
    sample->stack = (struct bytes){sample->stack_space.data, MIN(filled, sample->stack_space.size)};
    /* The larger form has other latencies in its high half. */
    sample->latency =
        (uint32_t)word_if(&in, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
    sample->data_source = word_if(&in, type & PERF_SAMPLE_DATA_SRC);
    return !in.overrun;
}

struct capture perf_sample_capture(const struct perf_event_attr *layout,
                                   const struct perf_sample *sample)
{
    struct capture capture = {
        .has_registers = sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE,
        .is_native = sample->register_abi == PERF_SAMPLE_REGS_ABI_64,
        .stack.bytes = sample->stack,
        .stack_is_full = sample->stack.size && sample->stack.size == sample->stack_space.size,
    };
    /* Dwell's own events ask only for the kernel's part, whose marker comes first. */
    if (layout->exclude_callchain_user && sample->chain.size > WORD) {
        capture.kernel_frames = (const uint64_t *)sample->chain.data + 1;
        capture.kernel_frame_count = sample->chain.size / WORD - 1;
    }
    struct cursor in = cursor_over(sample->registers);
    size_t next = 0;
    for (uint64_t left = layout->sample_regs_user | PERF_REGISTER_MASK; left; left &= left - 1) {
        uint64_t bit = left & -left, value = word_if(&in, layout->sample_regs_user & bit);
        if (PERF_REGISTER_MASK & bit)
            capture.registers.values[perf_register_order[next++]] = value;
    }
    capture.stack.runtime_address = capture.registers.values[REGISTER_SP];
    return capture;
}

enum stack_end undo_skid(struct stack_tree *tree, const struct process *process, enum stack_end end,
                         uint64_t interrupted, uint64_t exact)
{
    uint64_t skid = interrupted - exact;
    const struct mapping *mapping = skid ? address_space_find(&process->space, exact) : nullptr;
    if (!mapping || !tree->frames.count)
        return end;
    tree->frames.items[0] = stack_tree_location(tree, mapping->module, exact - mapping->bias);
    if (MIN(skid, -skid) <= LONGEST_SKID_IN_A_FUNCTION)
        return end;
    /* From further off, it has probably called or returned, and the callers are another's. */
    tree->frames.count = 1;
    return STACK_NO_RULE;
}

size_t perf_sample_compact(const struct perf_sample *sample, struct bytes record, uint8_t *out,
                           size_t room)
{
    /* The space keeps a spare byte, so that the copy still does not look full. */
    uint64_t space = (sample->stack.size + WORD) & ~(WORD - 1);
    size_t unused = subtract_or_zero(sample->stack_space.size, space);
    if (record.size - unused > room)
        return 0;
    size_t start = unused ? (size_t)(sample->stack.data - record.data) : record.size;
    memcpy(out, record.data, unused ? start + sample->stack.size : start);
    if (unused) {
        size_t end = start + sample->stack_space.size;
        memcpy(out + start - WORD, &space, WORD);
        memcpy(out + start + space, record.data + end, record.size - end);
    }
    return record.size - unused;
}

static uint8_t level_of(union perf_mem_data_src source)
{
    uint8_t level = levels_by_number[source.mem_lvl_num];
    for (size_t i = 0; i < COUNT_OF(levels_by_bit) && !level; i++)
        level = source.mem_lvl & levels_by_bit[i].bits ? levels_by_bit[i].level : LEVEL_UNKNOWN;
    /* A miss names the last level that lacked the data, and not the one that had it. */
    if (source.mem_lvl & PERF_MEM_LVL_MISS && !(source.mem_lvl & PERF_MEM_LVL_HIT))
        return level == LEVEL_L3 ? LEVEL_DRAM : LEVEL_PAST_L1;
    if (source.mem_remote && level != LEVEL_OTHER)
        return level == LEVEL_DRAM || level == LEVEL_REMOTE_DRAM ? LEVEL_REMOTE_DRAM
                                                                 : LEVEL_REMOTE_CACHE;
    return level;
}

bool perf_sample_access(const struct perf_sample *sample, struct access_row *access)
{
    union perf_mem_data_src source = {.val = sample->data_source};
    access->address = sample->data_address;
    access->latency = (uint32_t)sample->latency;
    access->level = level_of(source);
    access->flags = (source.mem_op & PERF_MEM_OP_LOAD ? ACCESS_LOADS : 0) |
                    (source.mem_op & PERF_MEM_OP_STORE ? ACCESS_STORES : 0) |
                    (source.mem_snoop & PERF_MEM_SNOOP_HITM ? ACCESS_IS_CONTESTED : 0) |
                    (source.mem_dtlb & PERF_MEM_TLB_MISS ? ACCESS_MISSES_TLB : 0);
    return access->address || access->flags & (ACCESS_LOADS | ACCESS_STORES);
}
