/*
 * Preloaded into Dwell, it stands in for hardware counters: each such event is logged, and opened
 * as a clock. MOCK_RATES has "CONFIG=RATE" in events per nanosecond, MOCK_TURNS how many events
 * seem to share a counter, and MOCK_COUNTERS how many fit in a group.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_DESCRIPTORS 4096

static struct {
    double rate;
    int members;
} mocks[MOST_DESCRIPTORS];

static double setting(const char *name, double otherwise)
{
    return getenv(name) ? strtod(getenv(name), NULL) : otherwise;
}

static double rate_of(unsigned long long config)
{
    char key[32];
    snprintf(key, sizeof key, " %llx=", config);
    const char *found = getenv("MOCK_RATES") ? strstr(getenv("MOCK_RATES"), key) : NULL;
    return found ? strtod(found + strlen(key), NULL) : 0.01;
}

static void log_event(const struct perf_event_attr *event, int cpu, int leader)
{
    FILE *log = fopen("events.log", "a");
    fprintf(log,
            "{\"type\": %u, \"config\": %llu, \"config1\": %llu, \"config2\": %llu, \"precise\": "
            "%d, \"period\": %llu, \"fields\": %llu, \"cpu\": %d, \"joins\": %d}\n",
            event->type, event->config, event->config1, event->config2, (int)event->precise_ip,
            event->freq ? 0 : event->sample_period, event->sample_type, cpu, leader >= 0);
    fclose(log);
}

long syscall(long number, ...)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall"), words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE};
    if (number == SYS_perf_event_open)
        event = *(struct perf_event_attr *)words[0];
    if (event.type == PERF_TYPE_SOFTWARE)
        return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);

    int cpu = (int)words[2], leader = (int)words[3];
    if (event.precise_ip > 2 ||
        (leader >= 0 && mocks[leader].members >= setting("MOCK_COUNTERS", 99))) {
        errno = EINVAL;
        return -1;
    }
    if (cpu >= 0)
        log_event(&event, cpu, leader);
    double rate = rate_of(event.config) / setting("MOCK_TURNS", 1);
    event.type = PERF_TYPE_SOFTWARE;
    event.config = (int)words[1] < 0 ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
    event.config1 = event.config2 = event.precise_ip = 0;
    if (!event.freq)
        event.sample_period = (uint64_t)((double)event.sample_period / rate);
    long descriptor = real(number, &event, words[1], words[2], words[3], words[4]);
    if (descriptor >= 0) {
        mocks[descriptor].rate = rate;
        mocks[descriptor].members = 1;
        mocks[leader < 0 ? descriptor : leader].members += leader >= 0;
    }
    return descriptor;
}

ssize_t read(int descriptor, void *into, size_t size)
{
    ssize_t got = syscall(SYS_read, descriptor, into, size);
    uint64_t *values = into;
    if (got >= 8 && descriptor < MOST_DESCRIPTORS && mocks[descriptor].rate) {
        values[0] = (uint64_t)((double)values[0] * mocks[descriptor].rate);
        if (got >= 16)
            values[1] = (uint64_t)((double)values[1] / setting("MOCK_TURNS", 1));
    }
    return got;
}

int close(int descriptor)
{
    if (descriptor >= 0 && descriptor < MOST_DESCRIPTORS)
        mocks[descriptor].rate = 0;
    return (int)syscall(SYS_close, descriptor);
}
