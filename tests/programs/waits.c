/* Waits that time themselves. The argument names the case; it prints "NAME SECONDS COUNT" lines. */
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "spin.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define TIMED(name, ...)                                                                           \
    do {                                                                                           \
        double start_ = now();                                                                     \
        __VA_ARGS__;                                                                               \
        dprintf(STDOUT_FILENO, "%s %f 1\n", name, now() - start_);                                 \
    } while (0)

static pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, argument);
    return thread;
}

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER, pool_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t pool_wakeup = PTHREAD_COND_INITIALIZER;
sem_t held, done;

KEEP void *idle_worker(void *unused)
{
    pthread_mutex_lock(&pool_lock);
    for (;;)
        pthread_cond_wait(&pool_wakeup, &pool_lock);
    return unused;
}

/* Both end in a jump to the unlocking. */
KEEP void hold_long(void)
{
    pthread_mutex_lock(&table_lock);
    sem_post(&held);
    SPIN(0.03);
    pthread_mutex_unlock(&table_lock);
}

KEEP void hold_short(void)
{
    pthread_mutex_lock(&table_lock);
    sem_post(&held);
    SPIN(0.01);
    pthread_mutex_unlock(&table_lock);
}

KEEP void *owner(void *unused)
{
    for (int turn = 0; turn < 16; turn++) {
        (turn % 2 ? hold_long : hold_short)();
        sem_wait(&done);
    }
    return unused;
}

KEEP void look_up(const char *holder)
{
    TIMED(holder, pthread_mutex_lock(&table_lock));
    pthread_mutex_unlock(&table_lock);
    sem_post(&done);
}

static void holders(void)
{
    for (int i = 0; i < 8; i++)
        start(idle_worker, NULL);
    pthread_t thread = start(owner, NULL);
    for (int turn = 0; turn < 16; turn++) {
        sem_wait(&held);
        look_up(turn % 2 ? "hold_long" : "hold_short");
    }
    pthread_join(thread, NULL);
}

pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
pthread_spinlock_t the_spinlock;
pthread_barrier_t the_barrier;
pthread_cond_t the_condition = PTHREAD_COND_INITIALIZER;
sem_t the_semaphore;
mtx_t the_mtx;
int the_futex, bare_futex, pipe_ends[2];
pthread_mutex_t *heap_lock;

KEEP void make_heap_lock(void)
{
    heap_lock = malloc(sizeof *heap_lock);
    pthread_mutex_init(heap_lock, NULL);
    NOT_A_TAIL_CALL();
}

#define LATER(call)                                                                                \
    usleep(40000);                                                                                 \
    call

KEEP void *waker(void *unused)
{
    pthread_rwlock_wrlock(&the_rwlock);
    pthread_spin_lock(&the_spinlock);
    mtx_lock(&the_mtx);
    pthread_mutex_lock(heap_lock);
    sem_post(&held);
    LATER(pthread_rwlock_unlock(&the_rwlock));
    LATER(pthread_spin_unlock(&the_spinlock));
    LATER(mtx_unlock(&the_mtx));
    LATER(pthread_mutex_unlock(heap_lock));
    LATER(pthread_barrier_wait(&the_barrier));
    LATER(pthread_cond_signal(&the_condition));
    LATER(sem_post(&the_semaphore));
    LATER(syscall(SYS_futex, &the_futex, FUTEX_WAKE_PRIVATE, 1));
    LATER(dprintf(pipe_ends[1], "x"));
    LATER(dprintf(pipe_ends[1], "x\n"));
    LATER(return unused);
}

KEEP void every_kind(void)
{
    char line[4];
    make_heap_lock();
    pthread_spin_init(&the_spinlock, 0);
    pthread_barrier_init(&the_barrier, NULL, 2);
    mtx_init(&the_mtx, mtx_plain);
    FILE *stream = pipe(pipe_ends) ? NULL : fdopen(pipe_ends[0], "r");
    pthread_t thread = start(waker, NULL);
    sem_wait(&held);
    pthread_mutex_lock(&pool_lock);
    TIMED("the_rwlock", pthread_rwlock_rdlock(&the_rwlock));
    TIMED("the_spinlock", pthread_spin_lock(&the_spinlock));
    TIMED("the_mtx", mtx_lock(&the_mtx));
    TIMED("make_heap_lock", pthread_mutex_lock(heap_lock));
    TIMED("the_barrier", pthread_barrier_wait(&the_barrier));
    TIMED("the_condition", pthread_cond_wait(&the_condition, &pool_lock));
    TIMED("the_semaphore", sem_wait(&the_semaphore));
    TIMED("the_futex", syscall(SYS_futex, &the_futex, FUTEX_WAIT_PRIVATE, 0, NULL));
    TIMED("read", if (read(pipe_ends[0], line, 1) != 1) abort());
    /* The C library makes this call for itself, so it cannot be intercepted. */
    TIMED("fgets", if (!fgets(line, sizeof line, stream)) abort());
    TIMED("[join]", pthread_join(thread, NULL));
}

KEEP void *take_turns(void *turn)
{
    sem_t *pair = turn;
    double waited = 0;
    long count = 0;
    for (int i = 0; i < 20000; i++) {
        for (int work = 0; work < 20000; work++)
            __asm__ volatile("");
        sem_post(pair == &held ? &done : &held);
        double begin = now();
        if (sem_trywait(pair) != 0) {
            sem_wait(pair);
            waited += now() - begin;
            count++;
        }
        for (int work = 0; pair == &held && work < 40000; work++)
            __asm__ volatile("");
    }
    dprintf(STDOUT_FILENO, "%s %f %ld\n", pair == &held ? "held" : "done", waited, count);
    return NULL;
}

static void rapid(void)
{
    pthread_t thread = start(take_turns, &held);
    take_turns(&done);
    pthread_join(thread, NULL);
}

enum {
    ITEMS = 40
};
sem_t decoded, stored;

KEEP void *decode(void *unused)
{
    for (int i = 0; i < ITEMS; i++) {
        SPIN(0.004);
        sem_post(&decoded);
    }
    return unused;
}

/* The slowest stage, with the least CPU time. */
KEEP void *store(void *unused)
{
    for (int i = 0; i < ITEMS; i++) {
        sem_wait(&decoded);
        SPIN(0.001);
        usleep(14000);
        sem_post(&stored);
    }
    return unused;
}

KEEP void pipeline(void)
{
    start(decode, NULL);
    start(store, NULL);
    for (int i = 0; i < ITEMS; i++) {
        sem_wait(&stored);
        SPIN(0.003);
    }
}

KEEP void *lock_backward(void *unused)
{
    pthread_mutex_lock(&pool_lock);
    pthread_barrier_wait(&the_barrier);
    pthread_mutex_lock(&table_lock);
    return unused;
}

KEEP void lock_forward(void)
{
    pthread_barrier_init(&the_barrier, NULL, 2);
    pthread_mutex_lock(&table_lock);
    start(lock_backward, NULL);
    pthread_barrier_wait(&the_barrier);
    dprintf(STDOUT_FILENO, "stuck\n");
    pthread_mutex_lock(&pool_lock);
    NOT_A_TAIL_CALL();
}

KEEP void *busy(void *unused)
{
    double begin = now();
    SPIN(0.1);
    TIMED("sleep", usleep(100000));
    dprintf(STDOUT_FILENO, "life %f 1\nrunning %f 1\n", now() - begin, thread_seconds());
    return unused;
}

static void crowd(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = start(busy, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

KEEP void in_child(sem_t *shared)
{
    LATER(sem_post(shared));
    _exit(0);
}

KEEP void across_processes(void)
{
    sem_t *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(shared, 1, 0);
    if (fork() == 0)
        in_child(shared);
    TIMED("shared", sem_wait(shared));
    wait(NULL);
}

pthread_rwlock_t shelf_lock = PTHREAD_RWLOCK_INITIALIZER;

KEEP void *read_shelf(void *unused)
{
    pthread_rwlock_rdlock(&shelf_lock);
    pthread_rwlock_unlock(&shelf_lock);
    NOT_A_TAIL_CALL();
    return unused;
}

KEEP void write_shelf(void)
{
    pthread_t readers[8];
    pthread_rwlock_wrlock(&shelf_lock);
    for (int i = 0; i < 8; i++)
        readers[i] = start(read_shelf, NULL);
    usleep(100000);
    pthread_rwlock_unlock(&shelf_lock);
    for (int i = 0; i < 8; i++)
        pthread_join(readers[i], NULL);
}

KEEP void *await_order(void *ends)
{
    char order;
    return read(((int *)ends)[0], &order, 1) == 1 ? NULL : ends;
}

KEEP void work_beside_helper(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        return;
    pthread_t helper = start(await_order, ends);
    SPIN(0.3);
    if (write(ends[1], "q", 1) == 1)
        pthread_join(helper, NULL);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"holders", holders},
                 {"kinds", every_kind},
                 {"rapid", rapid},
                 {"pipeline", pipeline},
                 {"deadlock", lock_forward},
                 {"crowd", crowd},
                 {"processes", across_processes},
                 {"readers", write_shelf},
                 {"helper", work_beside_helper}};
    sem_t *semaphores[] = {&held, &done, &the_semaphore, &decoded, &stored};
    for (size_t i = 0; i < sizeof semaphores / sizeof *semaphores; i++)
        sem_init(semaphores[i], 0, 0);
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(arguments[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
