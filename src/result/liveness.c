#include "result/liveness.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* A collector writes at least once a second; network file systems add their delay. */
#define LONGEST_SILENCE (5 * SECOND)
#define FIELDS_FROM_STATE_TO_BIRTH 19

/* This boot of this machine, and this PID namespace in it. */
static char *own_scope(void)
{
    AUTO_FREE char *boot = file_read_text("/proc/sys/kernel/random/boot_id");
    struct stat space;
    if (!boot || stat("/proc/self/ns/pid", &space) != 0)
        return string_copy("");
    return string_format("%s/%llu", boot, (unsigned long long)space.st_ino);
}

uint32_t process_status_number(uint32_t pid, const char *key)
{
    AUTO_FREE char *number = file_read_field(key, "/proc/%u/status", pid);
    return number ? (uint32_t)strtoul(number, nullptr, 10) : 0;
}

uint64_t process_birth(uint64_t pid)
{
    AUTO_FREE char *status = file_read_text("/proc/%llu/stat", (unsigned long long)pid);
    const char *field = status ? strrchr(status, ')') : nullptr;
    if (!field || !(field = strchr(field, ' ')) || field[1] == 'X')
        return 0;
    /* A main thread that has ended is a zombie, while the others run on. */
    if (field[1] == 'Z' && process_status_number((uint32_t)pid, "Threads") <= 1)
        return 0;
    for (int i = 0; i < FIELDS_FROM_STATE_TO_BIRTH && field; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, nullptr, 10) : 0;
}

void liveness_describe_self(struct run_facts *facts, struct arena *strings)
{
    AUTO_FREE char *scope = own_scope();
    facts->collector_scope = arena_string(strings, scope);
    facts->collector_pid = (uint64_t)getpid();
    facts->collector_birth = process_birth(facts->collector_pid);
}

static bool is_in_sight(const struct run_facts *facts)
{
    AUTO_FREE char *scope = own_scope();
    return *scope && facts->collector_birth && equal(scope, facts->collector_scope);
}

bool collector_may_be_running(const struct run_facts *facts)
{
    return !is_in_sight(facts) || process_birth(facts->collector_pid) == facts->collector_birth;
}

bool collector_is_running(const struct run_facts *facts, uint64_t last_time)
{
    if (is_in_sight(facts))
        return collector_may_be_running(facts);
    uint64_t last_heard = facts->start_date + last_time, now = clock_read(CLOCK_REALTIME);
    return MAX(now, last_heard) - MIN(now, last_heard) < LONGEST_SILENCE;
}
