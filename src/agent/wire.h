/*
 * The memory that the collector shares with every process of the program.
 *
 * Each message has a slot to itself, so a writer that is stopped or killed holds up nobody.
 */
#pragma once

#include <stdatomic.h>

#include "agent/wire_rules.h"
#include "agent/wire_waits.h"

/*
 * Its value is "SEGMENT:COOKIE:DUTIES", in hexadecimal. The number of a segment may be used again.
 */
#define WIRE_VARIABLE "DWELL_AGENT_2"
#define SANITIZER_VARIABLE "ASAN_OPTIONS"
#define PRELOAD_VARIABLE "LD_PRELOAD"
#define PID_NAMESPACE_PATH "/proc/self/ns/pid"
/* Without it, AddressSanitizer ends a program in which another library comes first. */
#define SANITIZER_OPTION "verify_asan_link_order=0"

/* The start of the name of each library that Dwell loads into a program. */
#define AGENT_FILE_PREFIX "libdwell-"
/* The one that glibc keeps for cancelling threads: it lets no program block, await or handle it. */
#define SAMPLE_SIGNAL 32

/* With none, the agent is dormant: it only answers the signals that the collector has sent. */
enum agent_duty {
    DUTY_SAMPLE = 1, /* there are no perf events, so it also tells of tasks and libraries */
    DUTY_WAITS = 2,
    DUTY_HEAP = 4,
};

#define WIRE_NAME_SIZE 16
#define WIRE_LARGEST_SLOT (256 * KIB)
#define WIRE_SHELF_SIZE (8 * MIB)
#define WIRE_MOST_SLOTS 32768
#define WIRE_DEEP_MARKS 4096

/* A shelf holds slots of one size. Stacks stay off the first two, so they cannot push out a fork.
 */
enum {
    SHELF_FOR_EVENTS,
    SHELF_FOR_STACKS = 2,
    SHELF_COUNT = 5
};

static inline size_t shelf_slot_size(size_t shelf)
{
    static const size_t sizes[SHELF_COUNT] = {256, 2 * KIB, 4 * KIB, 32 * KIB, WIRE_LARGEST_SLOT};
    return sizes[shelf];
}

static inline size_t shelf_slot_count(size_t shelf)
{
    return WIRE_SHELF_SIZE / shelf_slot_size(shelf);
}

enum slot_phase {
    SLOT_FREE,
    SLOT_WRITING,
    SLOT_READY,
    SLOT_AWAITED, /* ready, and its thread stands still until the slot is freed */
    SLOT_PHASE_COUNT,
};

/* The state of a slot that is not free also names the thread that took it. */
static inline uint32_t slot_state(uint32_t tid, enum slot_phase phase)
{
    return tid * SLOT_PHASE_COUNT + phase;
}

enum message_kind {
    MESSAGE_PROGRAM,     /* the agent was loaded into a new program */
    MESSAGE_TASK,        /* a new thread or a forked process */
    MESSAGE_OBJECTS,     /* the working folder, then a wire_segment for all code that is loaded */
    MESSAGE_SAMPLE,      /* a wire_sample, then the stack */
    MESSAGE_BEFORE_EXEC, /* this thread is about to become the only one */
    MESSAGE_THREAD_END,
    MESSAGE_PROCESS_END,
    MESSAGE_WAIT,          /* a wire_wait, then as a sample */
    MESSAGE_RELEASE,       /* a wire_release, then as a sample */
    MESSAGE_REGION_OPENER, /* a region's place, then as a sample */
    MESSAGE_IN_REGION,     /* the place of the region that this thread now works for, or 0 */
    MESSAGE_REGION,        /* a wire_region */
    MESSAGE_MARK,          /* a wire_mark, then two strings */
    MESSAGE_HEAP_BLOCK,    /* a wire_block, then as a sample */
    MESSAGE_KIND_COUNT,
};

struct wire_message {
    uint64_t sequence, time;
    uint32_t kind, size; /* of what follows */
    struct task_ids task, parent;
    uint64_t cpu_time;         /* the thread's, at its end */
    char name[WIRE_NAME_SIZE]; /* the thread's, or empty */
};

enum stack_form {
    STACK_COPIED,
    STACK_WALKED,     /* a wire_step for each caller stands in for it */
    STACK_NOT_WALKED, /* copied in part, for lack of a rule */
};

struct wire_sample {
    uint64_t registers[REGISTER_COUNT];
    uint32_t overruns; /* further intervals that passed before the signal came */
    uint16_t form;
    uint8_t is_cut;           /* the stack may go on beyond the copy */
    uint8_t objects_are_lost; /* the last list of them found no slot */
};

/* The build ID and the loader's name for the file, with its NUL, follow. */
struct wire_segment {
    uint64_t runtime_start, size, file_offset, build_id_size;
};

enum mark_kind {
    MARK_TASK_BEGIN, /* the second string is the innermost task from now on, for both of these */
    MARK_TASK_END,
    MARK_OVERLAPPED_TASK,
    MARK_EVENT,
    MARK_FRAME,
    MARK_COUNTER, /* `value` is the bits of a double */
    MARK_THREAD_NAME,
    MARK_OBJECT_NAME, /* `value` is its address */
    MARK_CODE,        /* `value` is its address */
    MARK_PAUSE,
    MARK_RESUME,
};

/* What a program has said of itself. The first string is the name. */
struct wire_mark {
    uint64_t kind, begin, span, value, size;
};

struct wire_block {
    uint64_t address, size; /* 0 when it is freed */
    uint64_t caller;
};

struct wire {
    uint64_t cookie, interval, tick, pid_namespace, smallest_heap_block;
    uint32_t only_child_of; /* if not 0, other processes are left alone */
    _Atomic uint32_t is_paused, has_ended;
    _Atomic uint32_t
        wishes_granted;        /* a futex: the pauses and resumes that the program asked for */
    _Atomic uint32_t doorbell; /* a futex: 1 asks the collector to come */
    _Atomic uint32_t is_away;  /* the collector let a thread wait in vain, and has not come since */
    _Atomic uint32_t slots_used[SHELF_COUNT]; /* no higher one has ever been */
    alignas(CACHE_LINE) _Atomic uint32_t next_slot[SHELF_COUNT];
    _Atomic uint64_t sequence, lost_samples, lost_events, lost_wait_events;
    _Atomic uint8_t is_deep[WIRE_DEEP_MARKS]; /* by thread ID: a copy has proved too short */
    _Atomic uint32_t states[SHELF_COUNT][WIRE_MOST_SLOTS];
    struct wire_waits waits;
    struct wire_rules rules;
    alignas(4 * KIB) uint8_t shelves[SHELF_COUNT][WIRE_SHELF_SIZE];
};

static inline void wire_raise(_Atomic uint32_t *highest, uint32_t value)
{
    for (uint32_t old = *highest;
         old < value && !atomic_compare_exchange_weak(highest, &old, value);)
        continue;
}

static inline struct wire_message *wire_slot(struct wire *wire, size_t shelf, size_t index)
{
    return (struct wire_message *)(wire->shelves[shelf] + index * shelf_slot_size(shelf));
}
