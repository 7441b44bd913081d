#include "agent/musl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

typedef void handler(void);
__attribute__((weak)) int __register_atfork(handler *, handler *, handler *, void *library);
extern void *__dso_handle;

#define FOUND(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))

static bool is_musl(void)
{
    return !__register_atfork;
}

/* glibc's own would be linked in, and needs a function that musl lacks. */
__attribute__((visibility("hidden"))) int pthread_atfork(handler *before, handler *in_parent,
                                                         handler *in_child)
{
    return is_musl() ? FOUND(pthread_atfork)(before, in_parent, in_child)
                     : __register_atfork(before, in_parent, in_child, __dso_handle);
}

/*
 * The first timer that runs a thread resets the handler of the signal that we sample with, and our
 * next sample would end the program. One whose thread cannot start gets that over with.
 */
void musl_prepare(void)
{
    if (!is_musl())
        return;
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    FOUND(pthread_attr_setstacksize)(&impossible, SIZE_MAX / 8);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_attributes = &impossible};
    timer_t timer;
    FOUND(timer_create)(CLOCK_MONOTONIC, &event, &timer);
}

void musl_find_own_stack(uint64_t *bottom, uint64_t *top)
{
    pthread_attr_t attributes;
    void *address;
    size_t size;
    if (is_musl() && FOUND(pthread_getattr_np)(pthread_self(), &attributes) == 0 &&
        FOUND(pthread_attr_getstack)(&attributes, &address, &size) == 0) {
        *bottom = (uint64_t)address;
        *top = *bottom + size;
    }
}
