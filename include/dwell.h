/*
 * Marks tasks, frames, events and counters for Dwell, in C or C++. Copy this file into your
 * project. Without Dwell, a call is one test of a pointer; with -DDWELL_DISABLE it is nothing at
 * all. Before glibc 2.34, link with -ldl.
 *
 * MIT licence.
 */
#ifndef DWELL_H
#define DWELL_H

#include <dlfcn.h>
#include <stdlib.h>

#define DWELL_LIBRARY_VARIABLE "DWELL_MARKS"

enum dwell_call {
    DWELL_CALL_TASK_BEGIN,
    DWELL_CALL_TASK_END,
    DWELL_CALL_FRAME_BEGIN,
    DWELL_CALL_FRAME_END,
    DWELL_CALL_EVENT,
    DWELL_CALL_COUNTER,
    DWELL_CALL_THREAD_NAME,
    DWELL_CALL_PAUSE,
    DWELL_CALL_RESUME
};

#ifdef DWELL_DISABLE
#define DWELL_CALL(call, name, value) ((void)(name), (void)(value))
#else
#include <sys/auxv.h>

static void (*dwell_collector)(int call, const char *name, double value);

/* A set-user-ID program must not load what its environment names. */
__attribute__((constructor)) static void dwell_find_collector(void)
{
    const char *path = getauxval(AT_SECURE) ? NULL : getenv(DWELL_LIBRARY_VARIABLE);
    void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
    void *function = library ? dlsym(library, "dwell_mark_1") : NULL;
    __builtin_memcpy(&dwell_collector, &function, sizeof function);
}

#define DWELL_CALL(call, name, value)                                                              \
    (__builtin_expect(dwell_collector != NULL, 0) ? dwell_collector(call, name, value) : (void)0)
#endif

/* Tasks nest, within a thread. */
#define dwell_task_begin(name) DWELL_CALL(DWELL_CALL_TASK_BEGIN, name, 0)
#define dwell_task_end() DWELL_CALL(DWELL_CALL_TASK_END, NULL, 0)
/* A frame is one turn of the whole process's main loop. */
#define dwell_frame_begin(name) DWELL_CALL(DWELL_CALL_FRAME_BEGIN, name, 0)
#define dwell_frame_end(name) DWELL_CALL(DWELL_CALL_FRAME_END, name, 0)
#define dwell_event(name) DWELL_CALL(DWELL_CALL_EVENT, name, 0)
#define dwell_counter(name, value) DWELL_CALL(DWELL_CALL_COUNTER, name, value)
#define dwell_thread_name(name) DWELL_CALL(DWELL_CALL_THREAD_NAME, name, 0)
#define dwell_pause() DWELL_CALL(DWELL_CALL_PAUSE, NULL, 0)
#define dwell_resume() DWELL_CALL(DWELL_CALL_RESUME, NULL, 0)

#endif
