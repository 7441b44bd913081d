/* The numbers and signatures are those of the OpenMP 5.1 specification, section 4. */
#include "agent/tracing/ompt.h"

#include <string.h>

#include "agent/tracing/local_scope.h"
#include "agent/tracing/regions.h"
#include "agent/tracing/stand_in.h"

#define DEEPEST_NESTING 4
#define SCOPE_BEGIN 1
#define TASK_IS_INITIAL 1

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_REGION_WAIT = 16,
    ON_MUTEX_RELEASED = 17,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27,
    ON_NEST_LOCK = 28,
};

enum {
    SYNC_TASKWAIT = 5,
    SYNC_REDUCTION = 7,
    MUTEX_TEST_LOCK = 2,
    MUTEX_TEST_NEST_LOCK = 4,
};

bool ompt_is_active;

static thread_local struct region opened[DEEPEST_NESTING];
static thread_local unsigned depth;
static thread_local bool was_waiting;

/* What the compilers tell these runtimes of a region. */
struct source_place {
    int32_t reserved[4];
    const char *text; /* ";file;function;line;column;;" */
};

static thread_local struct {
    const struct source_place *source;
    uint64_t body;
} opening;

/*
 * A function that ends in a region jumps here, so the return address may be its caller's.
 * This ends in a jump too, which leaves any further arguments where they are.
 */
STAND_IN(void, __kmpc_fork_call, const struct source_place *source, long count, void *body, long a,
         long b, long c, long d, long e)
{
    void (*real)(const void *, long, void *, ...) = NEXT_FOR("__kmpc_fork_call", (uint64_t)body);
    opening.source = source;
    opening.body = (uint64_t)body;
    real(source, count, body, a, b, c, d, e);
}

/* Without debug information it is "unknown". */
static struct bytes function_in(const struct source_place *source)
{
    const char *end_of_file =
        source && source->text && *source->text ? strchr(source->text + 1, ';') : nullptr;
    if (!end_of_file || strncmp(end_of_file, ";unknown;", strlen(";unknown;")) == 0)
        return (struct bytes){};
    return (struct bytes){(const uint8_t *)end_of_file + 1, strcspn(end_of_file + 1, ";")};
}

static void on_parallel_begin([[maybe_unused]] void **task, [[maybe_unused]] const void *frame,
                              void **parallel, [[maybe_unused]] unsigned threads,
                              [[maybe_unused]] int flags, const void *pc)
{
    struct bytes function = function_in(opening.source);
    opening.source = nullptr;
    struct region *region = *parallel =
        tracer.record && pc && depth < DEEPEST_NESTING ? &opened[depth++] : nullptr;
    if (!region)
        return;
    region_open(region, function.size ? opening.body + 1 : (uint64_t)pc, function.size);
    region->call = (uint64_t)pc;
    copy_bytes(region->told.function, (uint64_t)function.data,
               MIN(function.size, sizeof region->told.function - 1));
}

static void on_parallel_end(void **parallel)
{
    if (*parallel)
        region_close(&opened[--depth]);
}

/* An implicit task is marked by its region, and an explicit one is left unmarked. */
static void on_implicit_task(int scope, void **parallel, void **task, unsigned threads,
                             [[maybe_unused]] unsigned index, int flags)
{
    if (scope == SCOPE_BEGIN && !(flags & TASK_IS_INITIAL) && (*task = *parallel))
        region_enter(*parallel, threads);
}

/* A barrier shows that it was a region's last only as it ends, by having no region. */
static void on_sync_wait(int kind, int scope, void **parallel, [[maybe_unused]] void **task,
                         const void *pc)
{
    struct region *region = parallel ? *parallel : nullptr;
    if ((kind >= SYNC_TASKWAIT && kind <= SYNC_REDUCTION) || !region || region != region_current())
        return;
    if (scope != SCOPE_BEGIN)
        region_depart();
    else if (!pc || (uint64_t)pc == region->call)
        region_arrive_at_end();
    else
        region_arrive();
}

static void on_task_schedule(void **prior, [[maybe_unused]] int status, void **next)
{
    if (prior && *prior)
        was_waiting = region_suspend_wait();
    else if (next && *next)
        region_resume_wait(was_waiting);
}

static void on_mutex_acquire(int kind, [[maybe_unused]] unsigned hint,
                             [[maybe_unused]] unsigned implementation, const void *lock,
                             const void *pc)
{
    if (kind != MUTEX_TEST_LOCK && kind != MUTEX_TEST_NEST_LOCK)
        region_lock_begin(lock, (uint64_t)pc);
}

/* It serves for a nested lock that is taken again too. */
static void on_mutex_acquired([[maybe_unused]] int kind, [[maybe_unused]] const void *lock,
                              const void *pc)
{
    region_lock_end((struct wire_site){.pc = (uint64_t)pc});
}

static void on_mutex_released([[maybe_unused]] int kind, const void *lock)
{
    region_unlock(lock);
}

static int initialize(void *(*look_up)(const char *))
{
    static const struct {
        int event;
        void *function;
    } callbacks[] = {
        {ON_PARALLEL_BEGIN, on_parallel_begin}, {ON_PARALLEL_END, on_parallel_end},
        {ON_IMPLICIT_TASK, on_implicit_task},   {ON_SYNC_REGION_WAIT, on_sync_wait},
        {ON_TASK_SCHEDULE, on_task_schedule},   {ON_MUTEX_ACQUIRE, on_mutex_acquire},
        {ON_MUTEX_ACQUIRED, on_mutex_acquired}, {ON_NEST_LOCK, on_mutex_acquired},
        {ON_MUTEX_RELEASED, on_mutex_released},
    };
    int (*set_callback)(int, void *) = look_up("ompt_set_callback");
    for (size_t i = 0; i < COUNT_OF(callbacks); i++)
        set_callback(callbacks[i].event, callbacks[i].function);
    return ompt_is_active = true;
}

static void finalize(void)
{
}

EXPORTED void *ompt_start_tool(void)
{
    static void *tool[] = {initialize, finalize, nullptr};
    agent_start();
    return agent_duties & DUTY_WAITS ? tool : nullptr;
}
