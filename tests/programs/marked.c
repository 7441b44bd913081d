/* Marks its work with ITT, or with -DOWN through dwell.h. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#ifdef OWN
#include "dwell.h"
#else
#include <ittnotify.h>
#include <jitprofiling.h>
static __itt_domain *domain;
static __itt_counter counter;
#define dwell_task_begin(name)                                                                     \
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name))
#define dwell_task_end() __itt_task_end(domain)
#define dwell_frame_begin(name) __itt_frame_begin_v3(domain, NULL)
#define dwell_frame_end(name) __itt_frame_end_v3(domain, NULL)
#define dwell_event(name) __itt_event_start(__itt_event_create(name, sizeof name - 1))
#define dwell_counter(name, value) __itt_counter_set_value(counter, &(unsigned long long){value})
#define dwell_thread_name __itt_thread_set_name
#define dwell_pause __itt_pause
#define dwell_resume __itt_resume
#endif

KEEP void compute(double seconds)
{
    SPIN(seconds);
}

KEEP void hiccup(void)
{
    SPIN(0.06);
}

KEEP void unwanted(void)
{
    SPIN(0.1);
}

#ifndef OWN
static void *hold(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    return NULL;
}

static void contend(void)
{
    pthread_t thread;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    __itt_sync_create(&lock, "mutex", "the scene's lock", 0);
    pthread_mutex_lock(&lock);
    pthread_create(&thread, NULL, hold, &lock);
    usleep(50000);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}

static void run_generated_code(void)
{
    /* 1: dec %rdi; jnz 1b; ret */
    static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    iJIT_Method_Load method = {iJIT_GetNewMethodID(), "shader_7", code, sizeof loop};
    if (iJIT_IsProfilingActive() == iJIT_SAMPLING_ON)
        iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
    for (double end = thread_seconds() + 0.05; thread_seconds() < end;)
        ((void (*)(long))code)(1000000);
}
#endif

int main(void)
{
#ifndef OWN
    domain = __itt_domain_create("render");
    counter = __itt_counter_create("queued", "render");
    contend();
    run_generated_code();
#endif
    dwell_thread_name("a thread with a long given name");
    dwell_task_begin("load");
    compute(0.05);
    dwell_task_begin("parse");
    compute(0.15);
    dwell_task_end();
    compute(0.05);
    dwell_task_end();
    dwell_event("loaded");
    dwell_pause();
    unwanted();
    dwell_resume();
    for (int frame = 0; frame < 20; frame++) {
        dwell_frame_begin("render");
        if (frame % 10 == 0)
            hiccup();
        dwell_counter("queued", frame + 5);
        dwell_frame_end("render");
        compute(0.003);
    }
    return puts("done") < 0;
}
