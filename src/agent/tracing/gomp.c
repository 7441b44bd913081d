/* Stands in for the entry points of GCC's OpenMP runtime, which has no tool interface. */
#include "agent/tracing/local_scope.h"
#include "agent/tracing/ompt.h"
#include "agent/tracing/regions.h"
#include "agent/tracing/stand_in.h"

#define MOST_TASK_FUNCTIONS 64

typedef void body_function(void *data);
typedef long entry_function(body_function *body, void *data, SIX_WORDS, long g, long h, long i);
#define ENTRY_PARAMETERS body_function *body, void *data, SIX_WORDS, long g, long h, long i

struct team {
    void *reductions; /* the runtime reads the first word of a region's data as this */
    body_function *body;
    void *data;
    struct region region;
};

/* The function whose body this thread is running. It shows which runtime a tail call is for. */
static thread_local uint64_t running;

#define REAL(name) NEXT_FOR(#name, running ?: CALLER)

static bool is_followed(void)
{
    return tracer.record && !ompt_is_active;
}

static void run_member(void *context)
{
    struct team *team = context;
    uint64_t outer = running;
    running = (uint64_t)team->body;
    int (*count_threads)(void) = REAL(omp_get_num_threads);
    /* An OMPT runtime starts up within its first region. */
    if (!ompt_is_active)
        region_enter(&team->region, (uint32_t)count_threads());
    team->body(team->data);
    running = outer;
    if (!ompt_is_active)
        region_arrive_at_end();
}

static __attribute__((noinline)) long run_region(entry_function *entry, bool has_reductions,
                                                 body_function *body, void *data, SIX_WORDS)
{
    struct team team = {has_reductions ? *(void **)data : nullptr, body, data,
                        .region.outer = nullptr};
    region_open(&team.region, (uint64_t)body + 1, true);
    long outcome = entry(run_member, &team, PASS_SIX, 0, 0, 0);
    if (team.region.threads)
        region_close(&team.region);
    return outcome;
}

#define DEFINE_PARALLEL(name, has_reductions)                                                      \
    STAND_IN(long, name, body_function *body, void *data, SIX_WORDS)                               \
    {                                                                                              \
        entry_function *entry = NEXT_FOR(#name, (uint64_t)body);                                   \
        return is_followed() ? run_region(entry, has_reductions, body, data, PASS_SIX)             \
                             : entry(body, data, PASS_SIX, 0, 0, 0);                               \
    }

DEFINE_PARALLEL(GOMP_parallel, false)
DEFINE_PARALLEL(GOMP_parallel_reductions, true)
DEFINE_PARALLEL(GOMP_parallel_sections, false)
DEFINE_PARALLEL(GOMP_parallel_loop_static, false)
DEFINE_PARALLEL(GOMP_parallel_loop_dynamic, false)
DEFINE_PARALLEL(GOMP_parallel_loop_guided, false)
DEFINE_PARALLEL(GOMP_parallel_loop_runtime, false)
DEFINE_PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic, false)
DEFINE_PARALLEL(GOMP_parallel_loop_nonmonotonic_guided, false)
DEFINE_PARALLEL(GOMP_parallel_loop_nonmonotonic_runtime, false)
DEFINE_PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime, false)

#define DEFINE_BARRIER(name)                                                                       \
    STAND_IN(long, name, void)                                                                     \
    {                                                                                              \
        long (*real)(void) = REAL(name);                                                           \
        if (!is_followed())                                                                        \
            return real();                                                                         \
        region_arrive();                                                                           \
        long outcome = real();                                                                     \
        region_depart();                                                                           \
        return outcome;                                                                            \
    }

DEFINE_BARRIER(GOMP_barrier)
DEFINE_BARRIER(GOMP_barrier_cancel)
DEFINE_BARRIER(GOMP_loop_end)
DEFINE_BARRIER(GOMP_loop_end_cancel)
DEFINE_BARRIER(GOMP_sections_end)
DEFINE_BARRIER(GOMP_sections_end_cancel)

/* These stand for the locks that have no variable in the program. */
static const char omp_critical, omp_atomic, omp_ordered;

#define DEFINE_LOCK(begin_name, end_name, lock)                                                    \
    STAND_IN(void, begin_name, void *argument)                                                     \
    {                                                                                              \
        void (*real)(void *) = REAL(begin_name);                                                   \
        bool follows = is_followed();                                                              \
        if (follows)                                                                               \
            region_lock_begin(lock, CALLER);                                                       \
        real(argument);                                                                            \
        if (follows)                                                                               \
            region_lock_end(CALL_SITE(false));                                                     \
    }                                                                                              \
    STAND_IN(void, end_name, void *argument)                                                       \
    {                                                                                              \
        void (*real)(void *) = REAL(end_name);                                                     \
        if (is_followed())                                                                         \
            region_unlock(lock);                                                                   \
        real(argument);                                                                            \
    }

DEFINE_LOCK(GOMP_critical_start, GOMP_critical_end, &omp_critical)
DEFINE_LOCK(GOMP_atomic_start, GOMP_atomic_end, &omp_atomic)
DEFINE_LOCK(GOMP_ordered_start, GOMP_ordered_end, &omp_ordered)
DEFINE_LOCK(GOMP_critical_name_start, GOMP_critical_name_end, argument)
DEFINE_LOCK(omp_set_lock, omp_unset_lock, argument)
DEFINE_LOCK(omp_set_lock_, omp_unset_lock_, argument)
DEFINE_LOCK(omp_set_nest_lock, omp_unset_nest_lock, argument)
DEFINE_LOCK(omp_set_nest_lock_, omp_unset_nest_lock_, argument)

/* The runtime copies a task's data, so only its function can tell which task it is. */
static body_function *_Atomic task_functions[MOST_TASK_FUNCTIONS];

static __attribute__((noinline)) void run_task(void *data, size_t index)
{
    bool was_waiting = region_suspend_wait();
    task_functions[index](data);
    region_resume_wait(was_waiting);
}

// clang-format off
#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_TASK_FUNCTION(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
#define DEFINE_RUNNER(octal) static void run_task_##octal(void *data) { run_task(data, octal); }
#define LIST_RUNNER(octal) run_task_##octal,
EACH_TASK_FUNCTION(DEFINE_RUNNER)
// clang-format on

static body_function *runner_of(body_function *body)
{
    static body_function *const runners[MOST_TASK_FUNCTIONS] = {EACH_TASK_FUNCTION(LIST_RUNNER)};
    for (size_t i = 0; i < MOST_TASK_FUNCTIONS && is_followed(); i++) {
        body_function *known = task_functions[i];
        if ((!known && atomic_compare_exchange_strong(&task_functions[i], &known, body)) ||
            known == body)
            return runners[i];
    }
    return body;
}

#define DEFINE_TASK(name)                                                                          \
    STAND_IN(long, name, ENTRY_PARAMETERS)                                                         \
    {                                                                                              \
        entry_function *entry = NEXT_FOR(#name, (uint64_t)body);                                   \
        return entry(runner_of(body), data, PASS_SIX, g, h, i);                                    \
    }

DEFINE_TASK(GOMP_task)
DEFINE_TASK(GOMP_taskloop)
DEFINE_TASK(GOMP_taskloop_ull)
