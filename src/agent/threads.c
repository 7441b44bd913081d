#include "agent/threads.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/arch.h"
#include "agent/mailbox.h"
#include "agent/musl.h"
#include "agent/sampler.h"

#define PAGE LARGEST_PAGE
/* The program's own handlers may come to run on it. Only the pages that get used take memory. */
#define SIGNAL_STACK_SIZE (256 * KIB)
/* Room for glibc's frames above a thread's function. Its descriptor lies there, and is larger. */
#define OUTER_FRAMES_SIZE KIB
#define LARGEST_FIRST_STACK (1024 * MIB)
#define KERNEL_COPY_SIZE (64 * KIB)
#define DIRECTORY_SIZE 8192
#define MOST_PROBES 16

/* A mapping of its own: a thread may have no stack to spare, and malloc is the program's. */
struct thread_home {
    uint8_t guard[PAGE];
    uint8_t signal_stack[SIGNAL_STACK_SIZE];
    struct sampled_thread sampled;
    struct task_ids parent;
    void *(*function)(void *);
    void *argument;
    size_t stack_size;
};

extern void *__libc_stack_end __attribute__((weak));

static thread_local struct thread_home *own_home;
static struct {
    _Atomic uint32_t tid;
    struct thread_home *home;
} directory[DIRECTORY_SIZE];
static uint32_t known_pid;
static pthread_key_t end_key;
static bool has_end_key;
static int (*set_key)(pthread_key_t, const void *);

bool threads_were_started(void)
{
    return has_end_key;
}

bool threads_is_known_process(void)
{
    return KERNEL(SYS_getpid) == known_pid;
}

/* Moves the entry of a thread from one ID to another; 0 is the ID of a free one. NONE if it has
 * none. */
static uint32_t directory_swap(uint32_t tid, uint32_t from, uint32_t to)
{
    for (uint32_t i = 0; i < MOST_PROBES; i++) {
        uint32_t place = (tid + i) % DIRECTORY_SIZE, expected = from;
        if (atomic_compare_exchange_strong(&directory[place].tid, &expected, to))
            return place;
    }
    return NONE;
}

const struct sampled_thread *threads_find(uint32_t tid)
{
    uint32_t place = directory_swap(tid, tid, tid);
    return place == NONE || !directory[place].home ? nullptr : &directory[place].home->sampled;
}

static struct thread_home *home_create(void)
{
    long place = KERNEL(SYS_mmap, 0, sizeof(struct thread_home), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
    if (place < 0)
        return nullptr;
    if (agent_duties & DUTY_SAMPLE)
        KERNEL(SYS_mprotect, place, PAGE, PROT_NONE);
    return (struct thread_home *)place; // NOLINT(performance-no-int-to-ptr)
}

static void home_destroy(struct thread_home *home)
{
    KERNEL(SYS_munmap, home, sizeof *home);
}

static stack_t current_signal_stack(void)
{
    stack_t current = {};
    KERNEL(SYS_sigaltstack, 0, &current);
    return current;
}

/* The kernel's copy of a stack ends at a page that was never touched. This maps the zero page. */
static void fill_gaps(const struct sampled_thread *thread)
{
    uint64_t end = thread->stack_top & ~(PAGE - 1);
    uint64_t start =
        MAX(subtract_or_zero(end, KERNEL_COPY_SIZE), (thread->stack_bottom + PAGE) & ~(PAGE - 1));
    if (start < end)
        KERNEL(SYS_madvise, start, end - start, MADV_POPULATE_READ);
}

static void move_in(struct thread_home *home, bool delays)
{
    own_home = home;
    stack_t stack = {.ss_sp = home->signal_stack, .ss_size = sizeof home->signal_stack};
    if (current_signal_stack().ss_flags & SS_DISABLE)
        KERNEL(SYS_sigaltstack, &stack);
    uint32_t tid = (home->sampled.ids = own_ids()).tid;
    directory_swap(tid, tid, 0); /* a forked child has its parent's */
    uint32_t place = directory_swap(tid, 0, tid);
    if (place != NONE)
        directory[place].home = home;
    if (agent_duties & DUTY_SAMPLE)
        sampler_start(&home->sampled, delays);
    else
        fill_gaps(&home->sampled);
    if (tracing_begin_thread)
        tracing_begin_thread(&home->sampled);
}

static void move_out(void *context)
{
    struct thread_home *home = context;
    if (home->sampled.ids.pid == KERNEL(SYS_getpid)) {
        sampler_stop(&home->sampled);
        if (tracing_end_thread)
            tracing_end_thread(home->function);
        /* Only the scheduler knows how long it was preempted, and only while it lives. */
        mailbox_tell(MESSAGE_THREAD_END, nullptr,
                     (agent_duties & DUTY_SAMPLE) && (agent_duties & DUTY_WAITS));
    }
    uint32_t tid = home->sampled.ids.tid, place = directory_swap(tid, tid, tid);
    if (place != NONE) {
        directory[place].home = nullptr;
        directory[place].tid = 0;
    }
    own_home = nullptr;
    stack_t none = {.ss_flags = SS_DISABLE};
    if (current_signal_stack().ss_sp != home->signal_stack || KERNEL(SYS_sigaltstack, &none) == 0)
        home_destroy(home);
}

void threads_start_first(void)
{
    known_pid = own_ids().pid;
    struct thread_home *home = home_create();
    if (!home)
        return;
    struct rlimit limit = {};
    KERNEL(SYS_getrlimit, RLIMIT_STACK, &limit);
    home->sampled.stack_top =
        (&__libc_stack_end ? (uint64_t)__libc_stack_end : (uint64_t)environ) + sizeof(uint64_t);
    home->sampled.stack_bottom = home->sampled.stack_top - MIN(limit.rlim_cur, LARGEST_FIRST_STACK);
    move_in(home, false);
}

/* The delay lets a child reset every signal, ours included, on its way to exec. */
void threads_start_forked(void)
{
    known_pid = own_ids().pid;
    struct thread_home *home = own_home ?: home_create();
    if (home)
        move_in(home, true);
}

static __attribute__((noinline)) void begin_thread(struct thread_home *home)
{
    home->sampled.stack_top = (uint64_t)__builtin_frame_address(0) + OUTER_FRAMES_SIZE;
    home->sampled.stack_bottom = (uint64_t)pthread_self() + PAGE - home->stack_size;
    musl_find_own_stack(&home->sampled.stack_bottom, &home->sampled.stack_top);
    set_key(end_key, home);
    mailbox_tell(MESSAGE_TASK, &home->parent, false);
    move_in(home, false);
}

/* It ends in a jump, and so leaves no frame in the thread's stacks. */
static void *run_thread(void *context)
{
    struct thread_home *home = context;
    begin_thread(home);
    [[clang::musttail]] return home->function(home->argument);
}

static void create_end_key(void)
{
    set_key = NEXT(pthread_setspecific);
    has_end_key = NEXT(pthread_key_create)(&end_key, move_out) == 0;
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    size_t size = 0;
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    NEXT(pthread_attr_getstacksize)(attributes ?: &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

/* Before 2.34, librt starts a thread that waits for our signal, and must keep it blocked. */
static bool serves_timers(void *function)
{
    uint64_t blocked = 0;
    Dl_info owner;
    KERNEL(SYS_rt_sigprocmask, SIG_BLOCK, 0, &blocked, sizeof blocked);
    return blocked >> (SAMPLE_SIGNAL - 1) & 1 && dladdr(function, &owner) &&
           strstr(owner.dli_fname, "/librt");
}

/* null if the thread is to run unsampled. */
static struct thread_home *prepare_thread(const pthread_attr_t *attributes, void *function,
                                          void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    agent_start();
    if ((wire && wire->has_ended) || !threads_is_known_process() || serves_timers(function))
        return nullptr;
    NEXT(pthread_once)(&once, create_end_key);
    /* Before 2.34, glibc takes the signal when libpthread starts, which may be after we do. */
    sampler_claim_signal();
    struct thread_home *home = has_end_key ? home_create() : nullptr;
    if (home) {
        home->parent = own_ids();
        home->function = function;
        home->argument = argument;
        home->stack_size = stack_size_of(attributes);
    }
    return home;
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*function)(void *), void *argument)
{
    struct thread_home *home = prepare_thread(attributes, function, argument);
    int outcome =
        NEXT(pthread_create)(thread, attributes, home ? run_thread : function, home ?: argument);
    if (home && outcome != 0)
        home_destroy(home);
    return outcome;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    struct thread_home *home = prepare_thread(nullptr, function, argument);
    int outcome = NEXT(thrd_create)(thread, home ? (thrd_start_t)(void *)run_thread : function,
                                    home ?: argument);
    if (home && outcome != thrd_success)
        home_destroy(home);
    return outcome;
}

/* The first call installs glibc's handler, which ignores a timer's signals. */
EXPORTED int pthread_cancel(pthread_t thread)
{
    int outcome = NEXT(pthread_cancel)(thread);
    if (known_pid)
        sampler_claim_signal();
    return outcome;
}
