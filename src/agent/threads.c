#include "agent/threads.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>

#include "agent/agent.h"
#include "agent/mailbox.h"
#include "agent/sampler.h"
#include "agent/x86_64.h"

#define PAGE (4 * KIB)
/* The program's own handlers may come to run on it. Only the pages that get used take memory. */
#define SIGNAL_STACK_SIZE (256 * KIB)
/* Room for glibc's frames above a thread's function. Its descriptor lies there, and is larger. */
#define OUTER_FRAMES_SIZE KIB
#define LARGEST_FIRST_STACK (1024 * MIB)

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

extern void *__libc_stack_end;

static __thread struct thread_home *own_home;
static uint32_t known_pid;
static pthread_key_t end_key;
static bool has_end_key;
static int (*set_key)(pthread_key_t, const void *);

bool threads_is_known_process(void)
{
    return KERNEL(SYS_getpid) == known_pid;
}

static struct thread_home *home_create(void)
{
    long place = KERNEL(SYS_mmap, NULL, sizeof(struct thread_home), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
    if (place < 0)
        return NULL;
    KERNEL(SYS_mprotect, place, PAGE, PROT_NONE);
    return (struct thread_home *)place; // NOLINT(performance-no-int-to-ptr)
}

static void home_destroy(struct thread_home *home)
{
    KERNEL(SYS_munmap, home, sizeof *home);
}

static stack_t current_signal_stack(void)
{
    stack_t current = {0};
    KERNEL(SYS_sigaltstack, NULL, &current);
    return current;
}

static void move_in(struct thread_home *home, bool delays)
{
    own_home = home;
    stack_t stack = {.ss_sp = home->signal_stack, .ss_size = sizeof home->signal_stack};
    if (current_signal_stack().ss_flags & SS_DISABLE)
        KERNEL(SYS_sigaltstack, &stack);
    sampler_start(&home->sampled, delays);
}

static void move_out(void *context)
{
    struct thread_home *home = context;
    if (home->sampled.ids.pid == KERNEL(SYS_getpid)) {
        sampler_stop(&home->sampled);
        mailbox_tell(MESSAGE_THREAD_END, NULL);
    }
    own_home = NULL;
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
    struct rlimit limit = {0};
    KERNEL(SYS_getrlimit, RLIMIT_STACK, &limit);
    home->sampled.stack_top = (uint64_t)__libc_stack_end + sizeof(uint64_t);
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
    set_key(end_key, home);
    mailbox_tell(MESSAGE_TASK, &home->parent);
    move_in(home, false);
}

/* It ends in a jump, and so leaves no frame in the thread's stacks. */
static void *run_thread(void *context)
{
    struct thread_home *home = context;
    begin_thread(home);
    return home->function(home->argument);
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

/* NULL if the thread is to run unsampled. */
static struct thread_home *prepare_thread(const pthread_attr_t *attributes, void *function,
                                          void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    agent_start();
    if (!mailbox_is_open() || !threads_is_known_process())
        return NULL;
    NEXT(pthread_once)(&once, create_end_key);
    /* Before 2.34, glibc takes the signal when libpthread starts, which may be after we do. */
    sampler_claim_signal();
    struct thread_home *home = has_end_key ? home_create() : NULL;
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
    struct thread_home *home = prepare_thread(NULL, function, argument);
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
    if (mailbox_is_open())
        sampler_claim_signal();
    return outcome;
}
