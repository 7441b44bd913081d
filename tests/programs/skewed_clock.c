/* Preloaded, it sets the host's clock an hour ahead. */
#include <dlfcn.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    static int (*real)(clockid_t, struct timespec *);
    real = real ?: dlsym(RTLD_NEXT, "clock_gettime");
    int outcome = real(clock, now);
    now->tv_sec += clock == CLOCK_REALTIME ? 3600 : 0;
    return outcome;
}
