#include "collect/machine.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define STEAL_COLUMN 8

/* The rest of the first line that starts with `key`. Reading stops there: cpuinfo can be slow. */
static char *line_after(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    char *value = NULL;
    for (size_t size = 0; file && !value && getline(&line, &size, file) > 0;) {
        if (starts_with(line, key)) {
            const char *start = line + strlen(key) + strspn(line + strlen(key), "\t :=\"");
            value = string_copy_part(start, strcspn(start, "\"\n"));
        }
    }
    if (file)
        fclose(file);
    return value;
}

void machine_describe(struct run_facts *facts, struct arena *strings)
{
    struct utsname names;
    uname(&names);
    AUTO_FREE char *distribution = line_after("/etc/os-release", "PRETTY_NAME");
    AUTO_FREE char *processor = line_after("/proc/cpuinfo", "model name");
    facts->host = arena_string(strings, names.nodename);
    facts->architecture = arena_string(strings, names.machine);
    facts->system = arena_format(strings, "%s%s%s %s", distribution ? distribution : "",
                                 distribution ? ", " : "", names.sysname, names.release);
    facts->cpu_name = arena_string(strings, processor ? processor : "");
}

uint64_t machine_stolen_time(void)
{
    AUTO_FREE char *line = line_after("/proc/stat", "cpu ");
    char *rest = line;
    uint64_t ticks = 0;
    for (int column = 0; rest && column < STEAL_COLUMN; column++)
        ticks = strtoull(rest, &rest, 10);
    return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t own_peak_memory(void)
{
    AUTO_FREE char *line = line_after("/proc/self/status", "VmHWM");
    return line ? strtoull(line, NULL, 10) * KIB : 0;
}
