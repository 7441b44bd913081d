/*
 * Stands in for the locks and other objects of pthreads and C11. All their arguments are words, so
 * one type serves for every function, and each is defined under a name that no header declares.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "agent/tracing/stand_in.h"

/* The C library may lack it; then it has one version of each function. */
#pragma weak dlvsym

typedef int word_function(void *, void *, void *, void *);

static thread_local bool is_looking_up;

static int do_nothing(void)
{
    return 0;
}

/*
 * An old dlsym allocates, and an allocator may lock. That is at the start, with no other thread.
 * It also gives the oldest version, and the oldest conditions have another layout.
 */
static __attribute__((noinline)) word_function *look_up(const char *name, void *_Atomic *cache)
{
    if (is_looking_up)
        return (word_function *)(void *)do_nothing;
    is_looking_up = true;
    if (dlvsym && __builtin_strncmp(name, "pthread_cond_", sizeof "pthread_cond_" - 1) == 0)
        *cache = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    void *function = find_next(name, cache);
    is_looking_up = false;
    return function;
}

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic cache_;                                                               \
        (word_function *)(cache_ ?: (void *)look_up(#name, &cache_));                              \
    })
#define DEFINE(name) STAND_IN(int, name, void *object, void *a, void *b, void *c)

/* Both 0 and thrd_success. A robust mutex is also taken when its owner has died. */
static bool is_taken(int outcome)
{
    return outcome == 0 || outcome == EOWNERDEAD;
}

static enum wait_outcome outcome_of(int outcome)
{
    return is_taken(outcome) ? WAIT_ENDED : WAIT_TIMED_OUT;
}

static __attribute__((noinline)) int wait_in(word_function *function, void *object, void *a,
                                             void *b, enum wait_kind kind, bool is_shared,
                                             uint64_t pc)
{
    struct wait wait;
    wait_begin(&wait, kind, object, pc);
    wait.told.is_shared = is_shared;
    int outcome = function(object, a, b, nullptr);
    wait_end(&wait, outcome_of(outcome));
    return outcome;
}

static __attribute__((noinline)) int wake_by(word_function *function, void *object,
                                             struct wire_site site)
{
    struct wire_release release = release_note(object, site, tracer_time());
    int outcome = function(object, nullptr, nullptr, nullptr);
    release_tell(&release);
    return outcome;
}

#define IS_FOR_READING(name) (__builtin_strstr(#name, "rdlock") != nullptr)

#define DEFINE_LOCK(name, try_name, busy, kind)                                                    \
    DEFINE(name)                                                                                   \
    {                                                                                              \
        if (!follows_waits())                                                                      \
            return REAL(name)(object, a, b, c);                                                    \
        int outcome = REAL(try_name)(object, a, b, c);                                             \
        if (outcome == (busy))                                                                     \
            outcome = wait_in(REAL(name), object, a, b, kind, IS_FOR_READING(name), CALLER);       \
        if (is_taken(outcome) && tracer.record)                                                    \
            hold(object, CALL_SITE(IS_FOR_READING(name)));                                         \
        return outcome;                                                                            \
    }

#define DEFINE_TRY(name)                                                                           \
    DEFINE(name)                                                                                   \
    {                                                                                              \
        int outcome = REAL(name)(object, a, b, c);                                                 \
        if (is_taken(outcome) && follows_waits())                                                  \
            hold(object, CALL_SITE(IS_FOR_READING(name)));                                         \
        return outcome;                                                                            \
    }

#define DEFINE_UNLOCK(name)                                                                        \
    DEFINE(name)                                                                                   \
    {                                                                                              \
        struct wire_site site = tracer.record ? let_go(object) : (struct wire_site){};             \
        return is_awaited(object) ? wake_by(REAL(name), object, site)                              \
                                  : REAL(name)(object, a, b, c);                                   \
    }

#define DEFINE_WAKE(name)                                                                          \
    DEFINE(name)                                                                                   \
    {                                                                                              \
        return is_awaited(object) ? wake_by(REAL(name), object, (struct wire_site){.pc = CALLER})  \
                                  : REAL(name)(object, a, b, c);                                   \
    }

#define DEFINE_INIT(name)                                                                          \
    DEFINE(name)                                                                                   \
    {                                                                                              \
        if (agent_duties & DUTY_WAITS)                                                             \
            note_origin(object, CALLER);                                                           \
        return REAL(name)(object, a, b, c);                                                        \
    }

/* The time to take the mutex again counts as the condition's. */
#define DEFINE_CONDITION_WAIT(name)                                                                \
    DEFINE(name)                                                                                   \
    {                                                                                              \
        if (!follows_waits())                                                                      \
            return REAL(name)(object, a, b, c);                                                    \
        struct wire_site site = let_go(a);                                                         \
        if (is_awaited(a)) {                                                                       \
            struct wire_release release = release_note(a, site, tracer_time());                    \
            release_tell(&release);                                                                \
        }                                                                                          \
        struct wait wait;                                                                          \
        wait_begin(&wait, WAIT_CONDITION, object, CALLER);                                         \
        int outcome = REAL(name)(object, a, b, c);                                                 \
        wait_end(&wait, outcome_of(outcome));                                                      \
        if (tracer.record)                                                                         \
            hold(a, CALL_SITE(false));                                                             \
        return outcome;                                                                            \
    }

#define DEFINE_SEMAPHORE_WAIT(name)                                                                \
    DEFINE(name)                                                                                   \
    {                                                                                              \
        if (!follows_waits())                                                                      \
            return REAL(name)(object, a, b, c);                                                    \
        int saved_errno = errno;                                                                   \
        REAL(pthread_testcancel)(object, a, b, c);                                                 \
        if (REAL(sem_trywait)(object, a, b, c) == 0)                                               \
            return 0;                                                                              \
        errno = saved_errno;                                                                       \
        return wait_in(REAL(name), object, a, b, WAIT_SEMAPHORE, false, CALLER);                   \
    }

#define DEFINE_JOIN(name)                                                                          \
    DEFINE(name)                                                                                   \
    {                                                                                              \
        return follows_waits() ? wait_in(REAL(name), object, a, b, WAIT_JOIN, false, CALLER)       \
                               : REAL(name)(object, a, b, c);                                      \
    }

DEFINE_LOCK(pthread_mutex_lock, pthread_mutex_trylock, EBUSY, WAIT_MUTEX)
DEFINE_LOCK(pthread_mutex_timedlock, pthread_mutex_trylock, EBUSY, WAIT_MUTEX)
DEFINE_LOCK(pthread_mutex_clocklock, pthread_mutex_trylock, EBUSY, WAIT_MUTEX)
DEFINE_LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, EBUSY, WAIT_RWLOCK)
DEFINE_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, EBUSY, WAIT_RWLOCK)
DEFINE_LOCK(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock, EBUSY, WAIT_RWLOCK)
DEFINE_LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, EBUSY, WAIT_RWLOCK)
DEFINE_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, EBUSY, WAIT_RWLOCK)
DEFINE_LOCK(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock, EBUSY, WAIT_RWLOCK)
DEFINE_LOCK(pthread_spin_lock, pthread_spin_trylock, EBUSY, WAIT_SPINLOCK)
DEFINE_LOCK(mtx_lock, mtx_trylock, thrd_busy, WAIT_MUTEX)
DEFINE_LOCK(mtx_timedlock, mtx_trylock, thrd_busy, WAIT_MUTEX)

DEFINE_TRY(pthread_mutex_trylock)
DEFINE_TRY(pthread_rwlock_tryrdlock)
DEFINE_TRY(pthread_rwlock_trywrlock)
DEFINE_TRY(pthread_spin_trylock)
DEFINE_TRY(mtx_trylock)

DEFINE_UNLOCK(pthread_mutex_unlock)
DEFINE_UNLOCK(pthread_rwlock_unlock)
DEFINE_UNLOCK(pthread_spin_unlock)
DEFINE_UNLOCK(mtx_unlock)

DEFINE_CONDITION_WAIT(pthread_cond_wait)
DEFINE_CONDITION_WAIT(pthread_cond_timedwait)
DEFINE_CONDITION_WAIT(pthread_cond_clockwait)
DEFINE_CONDITION_WAIT(cnd_wait)
DEFINE_CONDITION_WAIT(cnd_timedwait)

DEFINE_SEMAPHORE_WAIT(sem_wait)
DEFINE_SEMAPHORE_WAIT(sem_timedwait)
DEFINE_SEMAPHORE_WAIT(sem_clockwait)

DEFINE_WAKE(pthread_cond_signal)
DEFINE_WAKE(pthread_cond_broadcast)
DEFINE_WAKE(cnd_signal)
DEFINE_WAKE(cnd_broadcast)
DEFINE_WAKE(sem_post)

DEFINE_JOIN(pthread_join)
DEFINE_JOIN(pthread_timedjoin_np)
DEFINE_JOIN(thrd_join)

DEFINE_INIT(pthread_mutex_init)
DEFINE_INIT(pthread_rwlock_init)
DEFINE_INIT(pthread_spin_init)
DEFINE_INIT(pthread_cond_init)
DEFINE_INIT(pthread_barrier_init)
DEFINE_INIT(sem_init)
DEFINE_INIT(mtx_init)
DEFINE_INIT(cnd_init)

/* The last thread to arrive is told so, and only then can it say that it woke the others. */
DEFINE(pthread_barrier_wait)
{
    if (!follows_waits())
        return REAL(pthread_barrier_wait)(object, a, b, c);
    struct wait wait;
    wait_begin(&wait, WAIT_BARRIER, object, CALLER);
    int outcome = REAL(pthread_barrier_wait)(object, a, b, c);
    if (outcome == PTHREAD_BARRIER_SERIAL_THREAD && tracer.record) {
        struct wire_release release =
            release_note(object, (struct wire_site){.pc = CALLER}, wait.told.begin);
        release_tell(&release);
    }
    wait_end(&wait, WAIT_ENDED);
    return outcome;
}
