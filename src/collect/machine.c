#include "collect/machine.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define IDLE_COLUMN 4
#define WAITING_COLUMN 5
#define STEAL_COLUMN 8

/* An Arm kernel gives only the numbers of the maker and the part. */
static char *arm_processor(void)
{
    static const struct {
        unsigned maker, part;
        const char *name;
    } known[] = {
        {0x41, 0xd03, "Arm Cortex-A53"},   {0x41, 0xd04, "Arm Cortex-A35"},
        {0x41, 0xd05, "Arm Cortex-A55"},   {0x41, 0xd07, "Arm Cortex-A57"},
        {0x41, 0xd08, "Arm Cortex-A72"},   {0x41, 0xd09, "Arm Cortex-A73"},
        {0x41, 0xd0b, "Arm Cortex-A76"},   {0x41, 0xd41, "Arm Cortex-A78"},
        {0x41, 0xd42, "Arm Cortex-A78AE"}, {0x41, 0xd0c, "Arm Neoverse N1"},
        {0x41, 0xd49, "Arm Neoverse N2"},  {0x41, 0xd8e, "Arm Neoverse N3"},
        {0x41, 0xd40, "Arm Neoverse V1"},  {0x41, 0xd4f, "Arm Neoverse V2"},
        {0x41, 0xd84, "Arm Neoverse V3"},  {0x46, 0x001, "Fujitsu A64FX"},
        {0xc0, 0xac3, "AmpereOne"},
    };
    AUTO_FREE char *maker = file_read_field("CPU implementer", "/proc/cpuinfo");
    AUTO_FREE char *part = file_read_field("CPU part", "/proc/cpuinfo");
    if (!maker || !part)
        return nullptr;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].maker == strtoul(maker, nullptr, 0) &&
            known[i].part == strtoul(part, nullptr, 0))
            return string_copy(known[i].name);
    return string_format("AArch64 part %s of maker %s", part, maker);
}

void machine_describe(struct run_facts *facts, struct arena *strings)
{
    struct utsname names;
    uname(&names);
    AUTO_FREE char *distribution = file_read_field("PRETTY_NAME", "/etc/os-release");
    AUTO_FREE char *processor = file_read_field("model name", "/proc/cpuinfo");
    if (equal(names.machine, "aarch64")) {
        free(processor);
        processor = arm_processor();
    }
    facts->host = arena_string(strings, names.nodename);
    facts->architecture = arena_string(strings, names.machine);
    facts->system = arena_format(strings, "%s%s%s %s", distribution ? distribution : "",
                                 distribution ? ", " : "", names.sysname, names.release);
    facts->cpu_name = arena_string(strings, processor ? processor : "");
}

struct machine_times machine_times_now(void)
{
    AUTO_FREE char *line = file_read_field("cpu ", "/proc/stat");
    struct machine_times times = {.tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK)};
    char *rest = line;
    for (int column = 1; rest && column <= STEAL_COLUMN; column++) {
        times.stolen = strtoull(rest, &rest, 10) * times.tick;
        times.busy += column == IDLE_COLUMN || column == WAITING_COLUMN ? 0 : times.stolen;
    }
    return times;
}

/* With several processes, time that the scheduler's total lacks may also be an orphan's. */
uint64_t machine_stolen_from(struct machine_times then, uint64_t cpu_time, bool is_one_process)
{
    struct machine_times now = machine_times_now();
    uint64_t stolen = subtract_or_zero(now.stolen, then.stolen),
             busy = subtract_or_zero(now.busy, then.busy);
    if (is_one_process)
        return stolen + now.tick;
    return (uint64_t)((double)subtract_or_zero(stolen, now.tick / 2) * (double)cpu_time /
                      (double)MAX(busy, cpu_time + 1));
}

uint64_t own_peak_memory(void)
{
    AUTO_FREE char *line = file_read_field("VmHWM", "/proc/self/status");
    return line ? strtoull(line, nullptr, 10) * KIB : 0;
}
